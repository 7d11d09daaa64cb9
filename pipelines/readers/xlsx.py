"""Excel workbooks. One pass over a sheet's XML gives the formats, merges and links with the values."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pipelines.readers import limits
from pipelines.readers.blocks import Block, Heading, Note, UnreadableError
from pipelines.readers.headers import Row, Spanned
from pipelines.readers.html import cell_text
from pipelines.readers.number_formats import BUILT_IN, shown
from pipelines.readers.office import Element, Package, attribute, release, tag_of
from pipelines.readers.tables import sheet_blocks
from pipelines.readers.text import one_line, with_links

_UNNAMED = re.compile(r"(?i)(?:sheet|工作表|tabelle|feuil|hoja)\s*\d*").fullmatch
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_REFERENCE = re.compile(r"([A-Z]+)\$?(\d+)")


def read_xlsx(data: bytes) -> Iterator[Block]:
    book = _Workbook(Package(data))
    for name, part, is_visible in book.sheets():
        sheet = _Sheet(book, name, part)
        if not any(any(row.cells) for row in sheet.rows.values()):
            continue
        if not is_visible:
            yield Note(f"The hidden sheet “{name}” is left out.")
            continue
        yield from sheet.notes
        yield Heading(1, "" if _UNNAMED(name) else name, name)
        yield from sheet_blocks(sheet.in_order())


class _Workbook:
    def __init__(self, package: Package) -> None:
        self.package = package
        self._root = package.root(package.main)
        if tag_of(self._root) != "workbook":
            raise UnreadableError("is no Excel workbook. Save it as .xlsx, .docx or .pdf.")
        self.from_1904 = attribute(self._root.find("{*}workbookPr"), "date1904") in ("1", "true")
        self.strings = []
        for item in package.stream(package.related(package.main, "sharedStrings"), "si"):
            self.strings.append(_rich_text(item))
            release(item)
        styles = package.root(package.related(package.main, "styles"))
        own = {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/*")}
        self.formats = {
            str(number): (BUILT_IN | own).get(int(style.get("numFmtId", 0)), "")
            for number, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        }

    def sheets(self) -> Iterator[tuple[str, str, bool]]:
        parts = self.package.targets(self.package.main)
        for sheet in self._root.iterfind("{*}sheets/*"):
            is_visible = sheet.get("state", "visible") == "visible"
            yield one_line(sheet.get("name", "")), parts.get(attribute(sheet, "id"), ""), is_visible


class _Sheet:
    def __init__(self, book: _Workbook, name: str, part: str) -> None:
        self.rows: dict[int, Row] = {}
        self.notes: list[Note] = []
        self._book, self._name = book, name
        self._size = self._number = self._hidden_rows = 0
        hidden_columns: list[range] = []
        links = book.package.targets(part)
        for element in book.package.stream(part, "row", "col", "mergeCell", "hyperlink"):
            tag = tag_of(element)
            if tag == "row":
                self._read_row(element)
            elif tag == "mergeCell":
                self._merge(element.get("ref", ""))
            elif tag == "hyperlink":
                self._link(element.get("ref", ""), links.get(attribute(element, "id"), ""))
            elif _is_hidden(element):
                hidden_columns.append(range(int(element.get("min", 1)) - 1, int(element.get("max", 1))))
            release(element)
        self._leave_out({column for columns in hidden_columns for column in columns})
        if self._hidden_rows:
            self.notes.append(
                Note(f"“{name}” has {self._hidden_rows:,} hidden rows, which are imported too.")
            )

    def in_order(self) -> list[Row]:
        for number, row in self.rows.items():
            row.after_gap = number - 1 not in self.rows
        return [self.rows[number] for number in sorted(self.rows)]

    def _read_row(self, element: Element) -> None:
        self._number = int(element.get("r") or self._number + 1)
        cells: list[str] = []
        column = -1
        for cell in element:
            reference = cell.get("r")
            column = _column(reference.rstrip("0123456789")) if reference else column + 1
            if len(cell) and (text := self._value(cell)):
                cells += [""] * (column + 1 - len(cells))
                cells[column] = text
        if cells:
            self._grow(len(cells))
            self._hidden_rows += _is_hidden(element)
            self.rows[self._number] = Row(cells, f"{self._name}, row {self._number}")

    def _value(self, cell: Element) -> str:
        kind, stored, is_formula = cell.get("t", "n"), None, False
        for part in cell:
            if part.tag.endswith("v"):
                stored = part.text
            elif part.tag.endswith("is"):
                return _rich_text(part)
            elif part.tag.endswith("f"):
                is_formula = True
        if stored is None:
            if is_formula and kind != "str":
                raise UnreadableError(
                    f"has a formula with no result in “{self._name}”, cell {cell.get('r')}. "
                    "Open it in a spreadsheet and save it again."
                )
            return ""
        if kind == "s":
            return self._book.strings[int(stored)]
        if kind == "n":
            code = self._book.formats.get(cell.get("s", "0"), "")
            return shown(stored.strip(), code, from_1904=self._book.from_1904)
        if kind == "b":
            return "TRUE" if stored in ("1", "true") else "FALSE"
        if kind == "d":
            return stored.rstrip("Z").removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")
        return "" if stored.startswith("=DISPIMG(") else cell_text(stored)  # WPS's picture in a cell

    def _merge(self, reference: str) -> None:
        corners = _corners(reference)
        (top, left), (bottom, right) = corners[0], corners[-1]
        if top not in self.rows or not (text := "".join(self.rows[top].cells[left : left + 1])):
            return
        bottom = min(bottom, self._number)
        self._grow((bottom - top + 1) * (right + 1))
        for number in range(top, bottom + 1):
            if row := self.rows.get(number):  # a row that the merge alone fills would only repeat it
                row.cells += [""] * (right + 1 - len(row.cells))
                row.cells[left : right + 1] = [text, *[Spanned(text)] * (right - left)]

    def _link(self, reference: str, address: str) -> None:
        number, column = _corners(reference)[0]
        if (row := self.rows.get(number)) and column < len(row.cells):
            end = column + 1
            while end < len(row.cells) and isinstance(row.cells[end], Spanned):
                end += 1
            text = with_links(row.cells[column], [address])
            row.cells[column:end] = [text, *[Spanned(text)] * (end - column - 1)]

    def _leave_out(self, columns: set[int]) -> None:
        """Shops hide what customers should not see, such as their costs."""
        had_text = False
        for row in self.rows.values() if columns else ():
            kept = [cell for column, cell in enumerate(row.cells) if column not in columns]
            had_text = had_text or sum(map(bool, kept)) < sum(map(bool, row.cells))
            row.cells = kept
        if had_text:
            self.notes.append(Note(f"The hidden columns of “{self._name}” are left out."))

    def _grow(self, cells: int) -> None:
        self._size += cells
        limits.check_cells(self._size)


def _rich_text(item: Element) -> str:
    """Without the phonetic guides, which have text of their own."""
    if len(item) == 1 and not len(item[0]):
        text = item[0].text or ""
    else:
        text = "".join(part.text or "" for part in (*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t")))
    return cell_text(_ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text)


def _is_hidden(element: Element) -> bool:
    return element.get("hidden") in ("1", "true")


def _corners(reference: str) -> list[tuple[int, int]]:
    return [(int(number), _column(letters)) for letters, number in _REFERENCE.findall(reference)]


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:3]))) - 1
