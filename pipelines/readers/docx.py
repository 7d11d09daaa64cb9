"""Word documents, by way of the HTML that they would be as a page. Tracked changes count as accepted."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from pipelines.readers import limits
from pipelines.readers.blocks import Block, UnreadableError
from pipelines.readers.html import fragment_blocks
from pipelines.readers.office import Element, Package, attribute, release, tag_of
from pipelines.readers.word_styles import Numbering, Styles, setting

_MARKS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
_SYMBOLS = {"F0FC": "✓", "F0FE": "☑", "F052": "☑", "F050": "✓", "F0FB": "✗", "F0FD": "☒", "F0A3": "☐"}
_NOT_SHOWN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt", "sectPr"}
_LINK_FIELD = re.compile(r'HYPERLINK\s+"([^"]+)"')
_PART_CHARACTERS = 200_000


def read_docx(data: bytes) -> Iterator[Block]:
    package = Package(data)
    if not package.main.startswith("word"):
        raise UnreadableError("is no Word document. Save it as .docx, .xlsx or .pdf.")
    page: list[str] = []
    size = 0
    for markup in _Converter(package).flow(_body(package)):
        if size > _PART_CHARACTERS and not markup.startswith("<ul"):
            yield from fragment_blocks(_joined(page))
            page, size = [], 0
        page.append(markup)
        size += len(markup)
    yield from fragment_blocks(_joined(page))


def _body(package: Package) -> Iterator[Element]:
    for element in package.stream(package.main, "p", "tbl"):
        if next(element.iterancestors("{*}p", "{*}tbl"), None) is None:
            yield element
            release(element)


def _joined(parts: Iterable[str]) -> str:
    return "".join(parts).replace("</ul><ul>", "")


class _Converter:
    def __init__(self, package: Package) -> None:
        self._styles = Styles(package)
        self._numbering = Numbering(package)
        self._links = package.targets(package.main)
        self._notes = {
            (f"{kind}Reference", attribute(note, "id")): "".join(t.text or "" for t in note.iter("{*}t"))
            for kind in ("footnote", "endnote")
            for note in package.root(package.related(package.main, f"{kind}s"))
        }
        self._after: list[str] = []  # the text boxes and footnotes of the paragraph being read

    def flow(self, elements: Iterable[Element]) -> Iterator[str]:
        for element in elements:
            tag = tag_of(element)
            if tag == "p":
                yield self._paragraph(element)
            elif tag == "tbl":
                yield self._table(element)
            elif tag not in _NOT_SHOWN:
                yield from self.flow(element)

    def _paragraph(self, paragraph: Element) -> str:
        look = self._styles.look(paragraph.find("{*}pPr"))
        outer, self._after = self._after, []
        text = self._inline(paragraph).replace("</b><b>", "").replace("</s><s>", "")
        after, self._after = "".join(self._after), outer
        if look.is_contents or not text:
            return after
        label = escape(self._numbering.next_label(look))
        if label and not look.heading and not label.endswith(("、", "条", "章")):
            return f'<ul><li data-marker="{"  " * look.list_level}{label} ">{text}</li></ul>{after}'
        text = f"{label} {text}" if label not in ("", "-") else text
        if look.heading:
            return f'<p role="heading" aria-level="{look.heading}">{text}</p>{after}'
        return f"<p>{text}</p>{after}"

    def _inline(self, parent: Element) -> str:
        parts = []
        for element in parent:
            tag = tag_of(element)
            if tag == "t":
                parts.append(escape(element.text or "", quote=False))
            elif tag == "r":
                parts.append(self._run(element))
            elif tag in _NOT_SHOWN:
                continue
            elif tag in _MARKS:
                parts.append(_MARKS[tag])
            elif tag == "sym":
                parts.append(_SYMBOLS.get(attribute(element, "char").upper(), ""))
            elif tag == "txbxContent":
                self._after.append(_joined(self.flow(element)))
            elif tag.endswith("noteReference"):
                self._after.append(f"<p>{escape(self._notes.get((tag, attribute(element, 'id')), ''))}</p>")
            elif address := self._address(element, tag):
                parts.append(f'<a href="{escape(address)}">{self._inline(element)}</a>')
            else:
                parts.append(self._inline(element))
        return "".join(parts)

    def _address(self, element: Element, tag: str) -> str:
        if tag == "instrText" and (field := _LINK_FIELD.search(element.text or "")):
            return field[1]
        return self._links.get(attribute(element, "id"), "") if tag == "hyperlink" else ""

    def _run(self, run: Element) -> str:
        properties = run[0] if len(run) and tag_of(run[0]) == "rPr" else ()
        values = {tag_of(item): attribute(item, "val") for item in properties}
        on = {name for name, value in values.items() if value not in ("0", "false", "off")}
        if "vanish" in on or not (text := self._inline(run)):
            return ""
        if "strike" in on or "dstrike" in on:
            return f"<s>{text}</s>"
        if values.get("vertAlign") in ("superscript", "subscript"):
            tag = values["vertAlign"][:3]
            return f"<{tag}>{text}</{tag}>"
        return f"<b>{text}</b>" if "b" in on else text

    def _table(self, table: Element) -> str:
        rows = []
        above: dict[int, str] = {}
        size = 0
        for row in _own(table, "tr"):
            properties = row.find("{*}trPr")
            if properties is not None and properties.find("{*}del") is not None:
                continue
            tag = "th" if _is_header(properties) else "td"
            column = min(int(setting(properties, "gridBefore") or 0), 100)
            cells = ["<td></td>"] * column
            for cell in _own(row, "tc"):
                shape = cell.find("{*}tcPr")
                merge = None if shape is None else shape.find("{*}vMerge")
                if merge is None or attribute(merge, "val") == "restart" or column not in above:
                    above[column] = _joined(self.flow(cell))
                span = int(setting(shape, "gridSpan") or 1)
                cells.append(f'<{tag} colspan="{span}">{above[column]}</{tag}>')
                column += span
            limits.check_cells(size := size + column)
            rows.append(f"<tr>{''.join(cells)}</tr>")
        return f"<table>{''.join(rows)}</table>"


def _is_header(properties: Element | None) -> bool:
    mark = None if properties is None else properties.find("{*}tblHeader")
    return mark is not None and attribute(mark, "val") not in ("0", "false")


def _own(parent: Element, tag: str) -> Iterator[Element]:
    """Rows and cells may lie within content controls."""
    for child in parent:
        if tag_of(child) == tag:
            yield child
        elif tag_of(child) in ("sdt", "sdtContent", "customXml"):
            yield from _own(child, tag)
