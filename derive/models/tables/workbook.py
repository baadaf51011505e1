"""A sheet of an Excel or OpenDocument workbook."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from derive.errors import DeriveError
from derive.models.tables.cells import spelled
from derive.models.tables.sources import Grid, head_of


class Workbook(Grid):
    empty_cell = "the cell is empty, or holds an error or a formula that was never calculated"

    def __init__(self, path: Path, sheet: str | None, decimal: str | None) -> None:
        super().__init__(path)
        self._decimal = decimal or "."
        try:
            with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
                values = self._sheet(book, sheet).to_python(skip_empty_area=False)
        except CalamineError as error:
            raise DeriveError(f"cannot read {path} as a workbook: {error}") from None
        self._read_header(head_of(self._rows(values)))
        self._read_body(self._rows(values[self.header :]))

    def _sheet(self, book: CalamineWorkbook, name: str | None) -> CalamineSheet:
        """The named sheet, or else the first that is visible."""
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets if name or sheet.visible == SheetVisibleEnum.Visible]
        listed = ", ".join(map(repr, names)) or "none"
        if not names or (name and name not in names):
            raise DeriveError(f"{self.path} has no sheet {repr(name) if name else 'that is visible'}; it has {listed}")
        if not name and len(names) > 1:
            self.notes.append(f"the first of the sheets {listed} is read; --sheet chooses another")
        return book.get_sheet_by_name(name or names[0], load_merged_cells=False)

    def _rows(self, values: list[list[Any]]) -> Iterator[list[str]]:
        return (list(map(self._text, row)) for row in values)

    def _text(self, value: object) -> str:
        """The cell as a spreadsheet writes it in CSV, but with every digit."""
        if isinstance(value, float):
            return spelled(value).replace(".", self._decimal)
        return str(value).upper() if isinstance(value, bool) else str(value)
