"""Olink's NPX, long or wide. Assay names repeat across panels, so `OlinkID` names the rows."""

import re

import numpy as np
import pandas as pd

from npgene.errors import InputError, listing
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import collect_matrix
from npgene.io.expression.request import Axes, Request
from npgene.io.tables.cells import fold
from npgene.io.tables.delimited import DelimitedTable
from npgene.io.tables.numbers import BadCell, parse_numbers
from npgene.io.tables.table import other_columns

_HEADINGS = {name.lower(): name for name in ("SampleID", "OlinkID", "NPX", "Assay")}
_CONTROL = re.compile(r"(?i)control_sample|(neg|plate|sample)\w*[_ ](ctrl|control)|ipc\b")
_FOOT = re.compile(r"(?i)(\w+ )?(LOD|LLOQ|ULOQ)\b|missing data|normali[sz]ation|assay warning")


def read_long(request: Request, collector: Collector) -> Axes:
    table = request.table
    header = [_HEADINGS.get(fold(heading), heading) for heading in table.header]
    kinds = [heading for heading in header if heading.endswith("NPX") or heading == "Count"]
    text_columns = other_columns(table, [header.index(request.values_from("NPX", kinds))])
    headings = [header[i] for i in text_columns]
    rows = pd.concat(
        pd.DataFrame(texts, columns=headings).assign(value=values[:, 0])
        for texts, values in table.chunks(text_columns, request.threads)
    )
    rows = rows.loc[:, ~rows.columns.duplicated()]
    kind = {fold(name): rows[name].str.lower() for name in rows if fold(name).endswith("type")}
    control = rows["SampleID"].str.match(_CONTROL) | (kind.get("sampletype", "sample") != "sample")
    request.notes.add("control samples left out", list(rows["SampleID"][control].unique()))
    rows = rows[~control & (kind.get("assaytype", "assay") == "assay")]
    if (twice := rows.duplicated(["SampleID", "OlinkID"])).any():
        raise InputError(
            f"{table.path} has an assay twice for {listing(rows['SampleID'][twice].unique())}. "
            "Keep one plate's rows of a bridging sample, or give each its own SampleID."
        )
    assay, assays = rows["OlinkID"].factorize()
    sample, samples = rows["SampleID"].factorize()
    matrix = np.full((len(assays), len(samples)), np.nan)
    matrix[assay, sample] = rows.pop("value")
    of_samples = rows.groupby("SampleID", sort=False)
    constant_within_samples = of_samples.nunique().le(1).all()
    labels = of_samples.first().loc[:, constant_within_samples].to_dict("list")
    names = rows.drop_duplicates("OlinkID").get("Assay", assays)
    identifiers = {"OlinkID": list(assays), "symbol": list(names)}
    return collect_matrix([matrix], identifiers, list(samples), labels, request, collector)


def read_wide(request: Request, collector: Collector) -> Axes:
    """Rows that describe the assays, then the samples, then limits of detection."""
    assert isinstance(request.table, DelimitedTable)
    rows = pd.DataFrame(request.table.all_rows()).fillna("")
    first = rows.pop(0)
    at = first.eq("OlinkID").idxmax()
    assays = rows.loc[at].str.startswith("OID")
    names = rows.loc[first.eq("Assay").idxmax()]
    below = first[at + 1 :]
    body = below[below.ne("") & ~below.str.match(_FOOT)]
    request.notes.add("control samples left out", list(body[body.str.match(_CONTROL)]))
    samples = body[~body.str.match(_CONTROL)]
    cells = rows.loc[samples.index, assays].replace("No Data", "").to_numpy().ravel()
    text = "\n".join([*cells, ""])
    try:
        values = parse_numbers(text, "," if "," in text else ".")
    except BadCell as bad:
        raise InputError(f"{request.path} holds {cells[bad.position]!r}, {bad.problem}") from None
    others = names[~assays & names.ne("")].drop_duplicates()  # plates and warnings
    labels = {name: list(rows.loc[samples.index, column]) for column, name in others.items()}
    identifiers = {"OlinkID": list(rows.loc[at, assays]), "symbol": list(names[assays])}
    matrix = values.reshape(len(samples), assays.sum()).T
    return collect_matrix([matrix], identifiers, list(samples), labels, request, collector)
