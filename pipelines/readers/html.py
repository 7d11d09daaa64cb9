"""Web pages, and the HTML within Markdown and exported cells."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

from pipelines.readers import limits
from pipelines.readers.blocks import Block, Heading, Paragraph, Record
from pipelines.readers.furniture import NEVER_TEXT, remove_furniture
from pipelines.readers.headers import Row, Spanned
from pipelines.readers.outline import could_be_heading, typed_heading_level
from pipelines.readers.tables import table_blocks
from pipelines.readers.text import clean, decode, join_wrapped, unwrap, with_links

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_SUMMARY_LEVEL = 10
_BLOCKS = {"p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "figure"}
_BLOCKS |= {"figcaption", "address", "hr", "form", "fieldset", "legend", "center", "dl", "dt", "dd", "li"}
_BLOCKS |= {"details", "caption", "tr", "td", "th", "button"}
_SPACES = re.compile(r"[ \t\n\r\f]+")
_MARKUP = re.compile(r"</(?:p|div|b|i|u|em|a|span|li|strong|font|td|h\d)>|<br ?/?>", re.IGNORECASE)
_RAISED = {"sup": str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"), "sub": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")}
_MAX_SPAN = 1000


def read_html(data: bytes) -> Iterator[Block]:
    page = _parse(decode(data))
    title = clean(_SPACES.sub(" ", page.findtext("head/title") or ""))
    etree.strip_elements(page, "head", with_tail=False)
    remove_furniture(page)
    blocks = _Flow.of(page)
    if (
        blocks
        and title
        and not any(
            isinstance(block, Heading) and block.text and title.startswith(block.text) for block in blocks
        )
    ):
        yield Heading(0, title)
    yield from blocks


def fragment_blocks(markup: str) -> list[Block]:
    return _Flow.of(_parse(markup))


def cell_text(cell: str) -> str:
    """Help desks export their answers as HTML."""
    if "<" in cell and _MARKUP.search(cell):
        markup = cell if "</p>" in cell or "<br" in cell else cell.replace("\n", "<br>")
        return _as_text(fragment_blocks(markup))
    return clean(cell)


def _parse(markup: str) -> HtmlElement:
    parser = HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # The parser would drop whatever follows the end of the page, which a browser shows.
    markup = re.sub(r"(?i)</(?:body|html)\s*>|\0", "", markup)
    page = etree.fromstring(markup.encode(errors="ignore") + b"<p></p>", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise limits.too_deep()
    etree.strip_elements(page, *NEVER_TEXT, with_tail=False)
    return page


def _as_text(blocks: list[Block]) -> str:
    lines = []
    for block in blocks:
        if isinstance(block, Record):
            cells = zip(block.names, block.values, strict=True)
            lines.append("; ".join(f"{name}: {value}" if name else value for name, value in cells if value))
        elif block.text:
            lines.append(block.text)
    return "\n".join(lines)


class _Flow:
    """Collects text as a browser lays it out: inline runs into lines, lines into blocks."""

    def __init__(self, depth: int) -> None:
        self.blocks: list[Block] = []
        self._depth = depth
        self._runs: list[str] = []
        self._links: list[str] = []
        self._marker = ""  # of the list item whose first line is yet to come
        self._lists = 0
        self._items: list[str] = []  # a list stays together, as one paragraph

    @classmethod
    def of(cls, element: HtmlElement, depth: int = 0) -> list[Block]:
        flow = cls(depth)
        flow._children(element)
        flow._end_paragraph()
        return flow.blocks

    def _children(self, element: HtmlElement) -> None:
        self._depth += 1
        limits.check_nesting(self._depth)
        self._add(element.text)
        for child in element:
            self._element(child)
            self._add(child.tail)
        self._depth -= 1

    def _add(self, text: str | None) -> None:
        if text:
            self._runs.append(_SPACES.sub(" ", text))

    def _element(self, element: HtmlElement) -> None:
        tag = element.tag
        if tag == "br":
            self._runs.append("\n")
        elif level := _heading_level(element, in_list=self._lists > 0):
            if text := join_wrapped(self._text(element).split("\n")):
                self._add_block(Heading(level, text))
        elif tag in ("ul", "ol"):
            self._read_list(element)
        elif tag == "table" and not _is_layout(element):
            self._read_table(element)
        elif tag == "pre":
            if text := clean("".join(element.itertext())):
                self._add_block(Paragraph(text))
        elif tag in _BLOCKS or tag in _HEADINGS:
            self._end_paragraph()
            self._children(element)
            self._end_paragraph()
            if tag == "details":
                self._add_block(Heading(_SUMMARY_LEVEL, ""))
        elif tag in _RAISED and (element.text or "").isdigit() and len(element) == 0:
            self._add((element.text or "").translate(_RAISED[tag]))  # 10² is not 102
        elif tag in ("del", "s", "strike") and element.text_content().strip():
            self._add(f"~~{self._text(element)}~~")  # an old price must not read as the price
        else:
            if tag == "a":
                self._links.append(element.get("href", ""))
            self._children(element)

    def _text(self, element: HtmlElement) -> str:
        if len(element) == 0:
            return clean(_SPACES.sub(" ", element.text or ""))
        return _as_text(self.of(element, self._depth))

    def _end_paragraph(self) -> None:
        if not self._runs:
            return
        lines = (line.strip() for line in "".join(self._runs).split("\n"))
        text = with_links(unwrap(re.sub(" {2,}", " ", clean("\n".join(lines)))), self._links)
        self._runs, self._links = [], []
        if text and self._lists:
            self._items.append(self._marker + text)
            self._marker = ""
        elif text:
            self.blocks += [Paragraph(part.strip()) for part in text.split("\n\n") if part.strip()]

    def _end_list(self) -> None:
        self._end_paragraph()
        if not self._items:
            return
        text, self._items = "\n".join(self._items), []
        before = self.blocks[-1] if self.blocks else None
        if isinstance(before, Paragraph) and before.text.endswith((":", "：")):
            before.text += "\n" + text
        else:
            self.blocks.append(Paragraph(text))

    def _add_block(self, block: Block) -> None:
        self._end_list()
        self._marker = ""
        self.blocks.append(block)

    def _read_list(self, element: HtmlElement) -> None:
        self._end_paragraph()
        start = element.get("start", "")
        number = int(start) if start.isdecimal() and len(start) < 10 else 1
        self._lists += 1
        self._add(element.text)
        for child in element:
            if child.tag == "li":
                self._end_paragraph()
                usual = "  " * (self._lists - 1) + (f"{number}. " if element.tag == "ol" else "- ")
                self._marker = child.get("data-marker", usual)  # a Word list brings its own
                number += 1
            self._depth += 1
            self._element(child)
            self._depth -= 1
            self._add(child.tail)
        self._end_paragraph()
        if self._lists == 1:
            self._end_list()
        self._lists -= 1

    def _read_table(self, table: HtmlElement) -> None:
        self._end_list()
        rows: list[Row] = []
        hanging: dict[int, tuple[int, str]] = {}  # column: the last row and the text of a cell from above
        beside = True  # every row opens with its own name
        size = 0
        for number, line in enumerate(_own(table, "tr")):
            parts = _own(line, "td", "th")
            cells: list[str] = []
            for part in [*parts, None]:
                while hanging.get(len(cells), (-1, ""))[0] >= number:
                    cells.append(hanging[len(cells)][1])
                if part is not None:
                    text, down = self._text(part), _span(part, "rowspan")
                    for cell in [text, *[Spanned(text)] * (_span(part, "colspan") - 1)]:
                        if down > 1:
                            hanging[len(cells)] = (number + down - 1, cell)
                        cells.append(cell)
            limits.check_cells(size := size + len(cells))
            tags = [part.tag for part in parts if len(part) or (part.text or "").strip()]
            beside = beside and tags == ["th", "td"]
            row = Row(cells)
            in_head = next(line.iterancestors()).tag == "thead"
            row.is_header = (in_head or set(tags) == {"th"}) and (len(row.texts()) > 1 or not all(cells))
            rows.append(row)
        if (caption := table.find("caption")) is not None:
            rows.insert(0, Row([self._text(caption)]))
        if beside:
            for row in rows:
                row.cells[0] = row.cells[0].rstrip(":：") + ":" if row.cells[1:] else row.cells[0]
        self.blocks += table_blocks(rows)


def _heading_level(element: HtmlElement, *, in_list: bool) -> int:
    tag = element.tag
    if tag in _HEADINGS:
        # An unclosed heading holds the rest of the page.
        return _HEADINGS[tag] if len(element) == 0 or len(element.text_content()) < 300 else 0
    if element.get("role") == "heading" and len(element.text_content()) < 300:
        return int(level) if (level := element.get("aria-level", "")) in set("123456789") else 9
    if tag == "summary" or (tag in ("dt", "button") and element.text_content().strip().endswith(("?", "？"))):
        return _SUMMARY_LEVEL
    if tag != "p" or in_list or len(element) > 1:
        return 0
    if len(element) == 0:
        return (
            0 if (element.text or "#").startswith("#") else typed_heading_level((element.text or "").strip())
        )
    bold = element[0].tag in ("b", "strong") and not (element.text or "").strip()
    if bold and not (element[0].tail or "").strip() and could_be_heading(element.text_content().strip()):
        return typed_heading_level(element.text_content().strip(), alone=True)
    return 0


def _is_layout(table: HtmlElement) -> bool:
    """Older pages use a table to arrange the whole page."""
    if table.get("role") == "presentation":
        return True
    holds_more = next(table.iterdescendants("table", "h1", "h2", "h3"), None) is not None
    return holds_more and not table.xpath("thead | tr/th | tbody/tr/th")


def _own(parent: HtmlElement, *tags: str) -> list[HtmlElement]:
    """The rows of a table or the cells of a row, through any wrapper but not within a nested table."""
    found = []
    for child in parent:
        if child.tag in tags:
            found.append(child)
        elif child.tag != "table":
            found += _own(child, *tags)
    return found


def _span(cell: HtmlElement, name: str) -> int:
    value = cell.get(name, "").strip()
    return max(1, min(int(value[:6]), _MAX_SPAN)) if value.isdecimal() else 1
