"""What a cell of a table holds, and what a heading says about its column."""

import re
from collections.abc import Iterable
from datetime import datetime, time

import numpy as np
import pandas as pd

MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null", "None"}
)

# Generous, so that a column of badly written numbers is refused instead of taken for labels.
_NUMBER = re.compile(r"[-+−(<>$]?(\d[\d.,'’\s]*|[.,]\d+)(e[-+]?\d+)?[%)]?|[-+]?inf(inity)?", re.I)
_ID = r"(id|identifier|name|accession|idref)s?"
_GENE_HEADING = re.compile(
    r"(ensembl|entrez|hugo|hgnc|mgi|ncbi|external|official)?"
    r"((gene|probe|probeset|feature|transcript|tx|target|tracking|mirna|protein)s?)?"
    rf"(symbols?|{_ID})?"
)
_SAMPLE_HEADING = re.compile(
    rf"(sample|patient|subject|donor|case|cell|barcode|specimen|run)s?(barcode|{_ID})?"
)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_wholly_text(cells: Iterable[str]) -> bool:
    """There is text among the cells, and no number."""
    found = False
    for cell in cells:
        if is_number(cell):
            return False
        found = found or cell not in MISSING
    return found


def fold(heading: str) -> str:
    """`Gene ID`, `gene_id` and `Geneid` are one heading."""
    return re.sub(r"[\W_]", "", heading).lower()


def heads_genes(heading: str) -> bool:
    return bool(fold(heading) and _GENE_HEADING.fullmatch(fold(heading)))


def heads_samples(heading: str) -> bool:
    return bool(_SAMPLE_HEADING.fullmatch(fold(heading)))


def heads_names(heading: str) -> bool:
    return heads_genes(heading) or heads_samples(heading)


def cell_text(value: object) -> str:
    """A typed cell as a person would have written it: 1.0 is `1`, and a missing one is empty."""
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return (value.decode() if isinstance(value, bytes) else str(value)).strip()


def column_text(column: pd.Series | pd.Index) -> list[str]:
    codes, distinct = pd.factorize(column)
    values = np.asarray(distinct) if distinct.dtype.kind == "f" else distinct
    texts = [*map(cell_text, values), ""]
    return np.array(texts, dtype=object)[codes].tolist()  # a missing cell has the code -1
