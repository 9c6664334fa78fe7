"""Drawing every plot of a contrast, as PNG and PDF."""

import logging
import warnings
from pathlib import Path

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from npgene.report import feature_plots, ranking_plots
from npgene.report.findings import Findings
from npgene.report.style import STYLE


def _top_genes(findings: Findings) -> Figure | None:
    return ranking_plots.top_features(findings, findings.rankings[0])


def _top_sets(findings: Findings) -> Figure | None:
    last = findings.rankings[-1]
    return ranking_plots.top_features(findings, last) if last.kind == "set" else None


PLOTS = {
    "values": feature_plots.values_by_class,
    "bands": feature_plots.bands,
    "top_genes": _top_genes,
    "top_sets": _top_sets,
    "error_by_alpha": feature_plots.error_by_alpha,
    "np_against_classical": ranking_plots.against_classical,
    "permutations": ranking_plots.against_permuted,
    "set_size": ranking_plots.against_size,
}


def draw_all(findings: Findings, folder: Path) -> list[str]:
    """Draw the plots that this run has the results for, and return their names."""
    drawn = []
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        for name, plot in PLOTS.items():
            if figure := plot(findings):
                # Laying out is the slow part, so it is done once for both files.
                figure.set_dpi(130)
                FigureCanvasAgg(figure)
                figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
                figure.set_layout_engine(None)
                figure.savefig(folder / f"{name}.png", dpi=130)
                figure.savefig(folder / f"{name}.pdf", dpi=200, metadata={"CreationDate": None})
                drawn.append(name)
    return drawn
