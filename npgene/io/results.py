"""Result tables as TSV."""

from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_ROWS = 100_000


def write_tsv(table: pd.DataFrame, file: BinaryIO) -> None:
    """Numbers keep every digit and a missing value is an empty cell.

    Text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    file.write(("\t".join(table.columns) + "\n").encode())
    for first in range(0, len(table), _ROWS):
        cells = [_cells(column) for _, column in table.iloc[first : first + _ROWS].items()]
        lines = pc.binary_join_element_wise(*cells, "\t", null_handling="replace")
        file.write(("\n".join(lines.to_pylist()) + "\n").encode())


def _cells(column: pd.Series) -> pa.Array:
    text = pa.array(column, from_pandas=True).cast(pa.string())
    if pd.api.types.is_numeric_dtype(column):
        return text
    formula = pc.and_not(
        pc.match_substring_regex(text, r"^\s*[=+\-@]"),
        pc.match_substring_regex(text, r"^[+\-][0-9.]*$"),
    )
    text = pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '["\t\r\n]'), quoted, text)
