"""Drawing every plot of a contrast, as PNG and PDF."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from npgene.report import clinic_plots, feature_plots, panel_plots, ranking_plots, site_plot
from npgene.report.findings import Findings, Part
from npgene.report.fonts import families
from npgene.report.style import STYLE

_IN_FULL = 4  # classes; with more, each gets only its main plots


def figures(part: Part, main_only: bool = False) -> Iterator[tuple[str, Figure | None]]:
    """Each plot's name and figure; None where this run has no results for it."""
    yield "panel_curve", panel_plots.size_curve(part)
    yield "panel_heat_map", panel_plots.heat_map(part)
    yield "left_out", site_plot.left_out(part)
    for ranking in part.rankings:
        yield f"top_{ranking.kind}s", ranking_plots.top_features(part, ranking)
    if not main_only:
        yield "values", feature_plots.values_by_class(part)
    if not part.prefix:
        yield "comparison", clinic_plots.comparison(part)
        yield "survival", clinic_plots.survival(part)
        yield "bands", feature_plots.bands(part)
        yield "error_by_alpha", feature_plots.error_by_alpha(part)
        yield "np_against_classical", ranking_plots.against_classical(part)
        yield "permutations", ranking_plots.against_permuted(part)
        yield "set_size", ranking_plots.against_size(part)


@contextmanager
def styled() -> Iterator[None]:
    with families() as fonts, matplotlib.rc_context(STYLE | {"font.family": fonts}):
        yield


def draw_all(findings: Findings, folder: Path) -> list[str]:
    """Draw the plots that this run has the results for, and return their names."""
    with styled():
        return [
            _save(figure, folder / f"{part.prefix}{name}")
            for part in findings.parts
            for name, figure in figures(part, len(findings.parts) > _IN_FULL)
            if figure
        ]


def _save(figure: Figure, stem: Path) -> str:
    with warnings.catch_warnings(record=True, action="always") as caught:
        # Laying out is the slow part, so it is done once for all files.
        figure.set_dpi(130)
        FigureCanvasAgg(figure)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
        figure.savefig(stem.with_suffix(".png"), dpi=130, pil_kwargs={"compress_level": 3})
        figure.savefig(stem.with_suffix(".pdf"), dpi=200, metadata={"CreationDate": None})
        # Where no font here has a name's letters, the reader's browser may.
        if any("missing from" in str(warning.message) for warning in caught or ()):
            figure.savefig(stem.with_suffix(".svg"), metadata={"Date": None})
    return stem.name
