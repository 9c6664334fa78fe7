"""Excel workbooks, read as the text of one worksheet."""

from pathlib import Path

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from npgene.io.files import Lines, reading, unzipped
from npgene.io.tables.cells import cell_text
from npgene.io.tables.delimited import DelimitedTable
from npgene.io.tables.header import reach


def excel_table(path: Path) -> tuple[DelimitedTable, list[str]]:
    """The first visible worksheet that holds a table, and the names of the others."""
    with reading(path, "an Excel workbook"), unzipped(path) as plain, plain.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        others = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        rows: list[tuple[str, int]] = []
        for name in others:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = list(map(_line, sheet.to_python(skip_empty_area=False)))
            if sum(width > 1 for _, width in rows) > 1:
                others.remove(name)
                break
    widest = max((width for _, width in rows), default=0)

    def lines() -> Lines:
        for number, (line, width) in enumerate(rows, 1):
            padding = "\t" * (widest - max(width, 1))
            yield number, line + padding + "\n"

    return DelimitedTable(path, lines, delimiter="\t"), others


def _line(row: list) -> tuple[str, int]:
    """A row as tab-separated text without its trailing empty cells, and its number of cells."""
    cells = [_quote(cell_text(value)) for value in row]
    return "\t".join(cells[: reach(cells)]), reach(cells)


def _quote(cell: str) -> str:
    cell = cell.replace("\n", " ").replace("\t", " ")
    return '"' + cell.replace('"', '""') + '"' if '"' in cell else cell
