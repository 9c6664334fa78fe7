"""GEO DataSets in SOFT: labels in ^SUBSET blocks, symbols in IDENTIFIER."""

from contextlib import closing

from npgene.errors import InputError
from npgene.io.expression.collector import Collector
from npgene.io.expression.plain import read_gene_rows
from npgene.io.expression.request import Axes, Request
from npgene.io.files import Lines, text_lines
from npgene.io.tables.delimited import DelimitedTable


def read(request: Request, collector: Collector) -> Axes:
    begin, subsets = _subsets(request)

    def lines() -> Lines:
        ended = False
        for number, line in text_lines(request.path):
            ended = ended or line.startswith("!dataset_table_end")
            if number > begin and not ended:
                yield number, line
        if not ended:
            raise InputError(f"{request.path} ends inside its table. Download it again.")

    table = DelimitedTable(request.path, lines, delimiter="\t", header_first=True)
    samples = [heading for heading in table.header if heading.startswith("GSM")]
    labels: dict[str, list[str]] = {}
    for subset in subsets:
        column = labels.setdefault(subset.get("type", "subset"), [""] * len(samples))
        members = set(subset.get("sample_id", "").split(","))
        for i, sample in enumerate(samples):
            if sample in members:
                column[i] = subset.get("description", "")
    text_columns = [i for i, heading in enumerate(table.header) if not heading.startswith("GSM")]
    return read_gene_rows(table, text_columns, labels, request, collector)


def _subsets(request: Request) -> tuple[int, list[dict[str, str]]]:
    """The line on which the table begins, and the fields of each subset."""
    subsets: list[dict[str, str]] = []
    with closing(text_lines(request.path)) as lines:
        for number, line in lines:
            if line.startswith("!dataset_table_begin"):
                return number, subsets
            if line.startswith("^SUBSET"):
                subsets.append({})
            elif line.startswith("!subset_") and subsets:
                key, _, value = line.removeprefix("!subset_").partition("=")
                subsets[-1][key.strip()] = value.strip()
    raise InputError(
        f"{request.path} is a SOFT file without a DataSet's table. A platform or family file is "
        "for `annotation`; as `expression`, give the series matrix or a GDS file."
    )
