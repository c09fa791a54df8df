"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from sqlmine.errors import InputError, OptionError
from sqlmine.loading.grid import Grid, Row
from sqlmine.loading.hints import AmbiguousError, Hints
from sqlmine.loading.sql import SPACES


class Worksheet(Grid):
    row_word = "row"

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path)
        self.skip = hints.skip or 0
        try:
            with CalamineWorkbook.from_path(path) as workbook:
                self.cells = self._read_sheet(workbook, hints.sheet)
        except (CalamineError, OSError) as error:
            raise InputError(f"{path} cannot be read as a workbook: {error}. Save it again as .xlsx or .csv.") from None

    def rows(self) -> Iterator[Row]:
        for number, values in enumerate(self.cells[self.skip :], self.skip + 1):
            cells = [_as_text(value) for value in values]
            if any(cells):
                yield Row(number, cells)

    def _read_sheet(self, workbook: CalamineWorkbook, wanted: str | None) -> list:
        if wanted is None:
            names = [
                sheet.name
                for sheet in workbook.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
        elif not (names := [name for name in workbook.sheet_names if name.lower() == wanted.lower()]):
            raise OptionError(f"{self.path} has no --sheet {wanted!r}. Candidates: {', '.join(workbook.sheet_names)}.")
        sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
        filled = [sheet for sheet in sheets if sheet.start is not None]
        if len(filled) > 1:
            readings = {f"--sheet {sheet.name!r}": f"{sheet.height} rows" for sheet in filled}
            raise AmbiguousError(self.path, "it has several sheets.", readings)
        if not filled:
            return []
        top, _ = filled[0].start or (0, 0)
        return [[]] * top + filled[0].to_python()  # Rows keep the numbers that the spreadsheet shows.


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # Workbooks store every number as a float.
    return str(value).strip(SPACES)
