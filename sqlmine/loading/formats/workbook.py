"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

import duckdb
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from sqlmine.errors import InputError, OptionError
from sqlmine.loading.formats.grid import Check, Parsed
from sqlmine.loading.hints import AmbiguousError, Hints, Offers
from sqlmine.loading.sql import JOINT, literal


class Worksheet(Parsed):
    unit = "row"

    def __init__(self, con: duckdb.DuckDBPyConnection, path: Path, hints: Hints, copy: Path) -> None:
        super().__init__(con, path)
        has_merges = path.suffix.lower() != ".ods"
        try:
            with CalamineWorkbook.from_path(path) as workbook:
                sheet = self._choose_sheet(workbook, hints.sheet, has_merges)
                rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        except (CalamineError, OSError) as error:
            raise InputError(f"{path} cannot be read as a workbook: {error}. Save it again as .xlsx or .csv.") from None
        # A cell that is merged downwards holds for each of its rows. One that is merged sideways is still one value.
        for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
            for row in rows[top + 1 : bottom + 1]:
                row[column : column + 1] = rows[top][column : column + 1]
        self.left = (sheet.start or (0, 0))[1]
        self.errors = {cell.value for row in rows for cell in row if isinstance(cell, CellError)}
        numbered = list(enumerate(rows, 1))[hints.skip :]
        self._spool(((number, [_as_text(cell) for cell in row[self.left :]], {}) for number, row in numbered), copy)

    def faults(self, width: int, used: list[int]) -> list[Check]:
        beyond = f"array_to_string(cells[{width + 1}:], '')"
        checks = [Check(f"{beyond} <> ''", "is in a column with no name. Name the column.", beyond)]
        for at in used if self.errors else ():
            complaint = f"in column {_letters(self.left + at)} is an error. Mend it, or --ignore the column."
            checks.append(Check(f"c{at} IN {literal(self.errors)}", complaint, f"c{at}"))
        return checks

    def _choose_sheet(self, workbook: CalamineWorkbook, wanted: str | None, has_merges: bool) -> CalamineSheet:
        names = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
            and (sheet.name.lower() == wanted.lower() if wanted else sheet.visible == SheetVisibleEnum.Visible)
        ]
        if not names:
            raise OptionError(f"{self.path} has no --sheet {wanted!r}. Candidates: {', '.join(workbook.sheet_names)}.")
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=has_merges) for name in names]
        filled = [sheet for sheet in sheets if sheet.start is not None]
        if len(filled) > 1:
            offers: Offers = {("--sheet", sheet.name): f"{sheet.height} rows" for sheet in filled}
            raise AmbiguousError(self.path, "it has several sheets.", offers)
        return (filled or sheets)[0]


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # Workbooks store every number as a float.
    return (value.value if isinstance(value, CellError) else str(value)).replace("\r\n", "\n").replace(JOINT, " ")


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column > 25 else "") + chr(ord("A") + column % 26)
