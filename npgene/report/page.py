"""The report: one HTML file that needs nothing else."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from npgene import __version__
from npgene.report import summary
from npgene.report.findings import Findings, Part, Ranking, names_of
from npgene.report.numbers import percent
from npgene.report.templating import environment
from npgene.scorers.registry import SCORERS

_TYPES = {".png": "image/png", ".pdf": "application/pdf", ".svg": "image/svg+xml"}


def render_page(findings: Findings, plots: Path) -> str:
    pages = environment()
    pages.filters |= {
        "percent": percent,
        "count": "{:,}".format,
        "names": names_of,
        "selection": _selection,
    }
    data = [[_table(part, ranking) for ranking in part.rankings] for part in findings.parts]
    packed = gzip.compress(_json(data).encode(), 4, mtime=0)
    return pages.get_template("report.html").render(
        findings=findings,
        options=findings.options,
        contrast=findings.options.contrast,
        summary=summary,
        files={file.name: _address(file) for file in plots.iterdir() if file.suffix in _TYPES},
        data=base64.b64encode(packed).decode(),
        version=__version__,
        scorers=SCORERS,
    )


def _address(file: Path) -> str:
    return f"data:{_TYPES[file.suffix]};base64,{base64.b64encode(file.read_bytes()).decode()}"


def _table(part: Part, ranking: Ranking) -> dict[str, Any]:
    rules = part.certified[part.certified["kind"] == ranking.kind].dropna(subset="rule")
    return {
        "name": ranking.section,
        "classes": [part.classes.protected, part.classes.other],
        "unit": part.unit,
        "alphas": list(part.settings.alphas),
        "columns": ranking.table.dropna(axis=1, how="all"),
        "rules": rules[["feature", "alpha", "rule", "status"]],
        **ranking.details,
    }


def _json(value: Any) -> str:
    """A table is a list of [name, values], with four significant digits."""
    if isinstance(value, pd.DataFrame):
        columns = (f"[{json.dumps(str(name))},{_column(each)}]" for name, each in value.items())
        return f"[{','.join(columns)}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{json.dumps(key)}:{_json(each)}' for key, each in value.items())}}}"
    return f"[{','.join(map(_json, value))}]" if isinstance(value, list) else json.dumps(value)


def _column(values: pd.Series) -> str:
    if values.dtype.kind == "f" and values.name != "alpha":
        numbers = values.to_numpy(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            steps = 10 ** np.nan_to_num(np.floor(np.log10(np.abs(numbers))) - 3, neginf=0)
        values = pd.Series(np.round(numbers / steps) * steps)
    return values.to_json(orient="values", double_precision=12)


def _selection(wanted: Any) -> str:
    """Labels or bounds of a config, in words."""
    if isinstance(wanted, dict):
        return " and ".join(f"{end.replace('_', ' ')} {limit:g}" for end, limit in wanted.items())
    return " or ".join(map(str, wanted)) if isinstance(wanted, list) else str(wanted)
