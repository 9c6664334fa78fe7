"""Protein tables of MaxQuant, FragPipe and DIA-NN. An intensity of 0 is a missing value."""

import re

from npgene.errors import InputError
from npgene.io.expression.collector import Collector
from npgene.io.expression.genes import marks_rows, no_such_feature_column
from npgene.io.expression.plain import collect_rows
from npgene.io.expression.request import Axes, Request
from npgene.io.tables.cells import fold
from npgene.io.tables.table import other_columns

# In order of preference. MaxQuant puts the sample last, FragPipe first. R puts dots for spaces.
_QUANTITIES = {
    "LFQ intensity": r"LFQ.intensity.(.+)",
    "MaxLFQ Intensity": r"(.+).MaxLFQ.Intensity",
    "Reporter intensity corrected": r"Reporter.intensity.corrected.(\d+.+)",
    "Intensity": r"Intensity.(.+)|(.+)(?<!Unique)(?<!Total)(?<!MaxLFQ)(?<!Razor).Intensity",
    "iBAQ": r"iBAQ.(?!peptides)(.+)",
    "Spectral Count": r"(?!Combined)(.+)(?<!Unique)(?<!Total).Spectral.Count",
}
_NAMES = ("proteinids", "proteinid", "proteingroup", "majorityproteinids", "gene(s|names)?")
_NOT_RUNS = re.compile(r"(?i)(First.)?Protein\W.*|Genes|N.(Proteotypic.)?Sequences|")  # in DIA-NN


def read(request: Request, collector: Collector) -> Axes:
    table = request.table
    if "Precursor.Id" in table.header:
        raise InputError(f"{table.path} lists DIA-NN's precursors. Give report.pg_matrix.tsv.")
    kind, samples = _samples(table.header, request)
    text_columns = other_columns(table, list(samples))
    headings = [table.header[i] for i in text_columns]
    kept = [k for name in _NAMES for k, h in enumerate(headings) if re.fullmatch(name, fold(h))]
    if (wanted := request.feature_column) is not None:
        if wanted not in headings:
            raise no_such_feature_column(request, headings)
        kept.insert(0, headings.index(wanted))
    kept = list(dict.fromkeys(kept + [k for k, h in enumerate(headings) if marks_rows(h)]))
    paths = list(samples.values())
    files = [re.split(r"[/\\]", path)[-1] for path in paths]
    runs = [re.sub(r"(?i)\.(d|raw|mzml|wiff|dia)(\.dia)?$", "", file) for file in files]
    labels = request.sample_table(request.spelling(runs, files, paths), {})
    zero_is_missing = kind != "Spectral Count"
    return collect_rows(table, text_columns, kept, labels, request, collector, zero_is_missing)


def _samples(header: list[str], request: Request) -> tuple[str, dict[int, str]]:
    """The quantity, and the sample in each of its columns."""
    found = {}
    for kind, pattern in _QUANTITIES.items():
        matches = map(re.compile(pattern, re.I).fullmatch, header)
        found[kind] = {i: match[match.lastindex or 0] for i, match in enumerate(matches) if match}
    if "proteingroup" in map(fold, header):
        found = {"runs": {i: h for i, h in enumerate(header) if not _NOT_RUNS.fullmatch(h)}}
    kinds = [kind for kind, columns in found.items() if columns]
    if not kinds:
        raise InputError(f"{request.path} lists proteins, but no intensity for each sample.")
    kind = request.values_from(kinds[0], kinds)
    return kind, found[kind]
