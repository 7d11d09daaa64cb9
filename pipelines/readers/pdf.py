"""PDF files that have a text layer."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import pypdfium2
import pypdfium2.raw as pdfium

from pipelines.readers.blocks import Block, Heading, Note, Paragraph, UnreadableError
from pipelines.readers.chunks import sentences
from pipelines.readers.headers import Row, Spanned
from pipelines.readers.outline import could_be_heading, typed_heading_level
from pipelines.readers.pdf_layout import Band, Cell, bands_of, extent, in_columns, lines_up, without_furniture
from pipelines.readers.pdf_text import Run, runs_of
from pipelines.readers.tables import table_blocks
from pipelines.readers.text import ends_a_sentence, join_wrapped, starts_a_line

_UNMAPPED = re.compile("[\ufffd\ue000-\uf8ff]")
_BROKEN_WORD = re.compile(r"([A-Za-z]*)-$")
_KEEP_THEIR_HYPHEN = {"non", "self", "e", "anti", "multi", "well", "one", "two", "half", "same", "next"}
_NEEDS_OCR = "Run text recognition (OCR) on it, or import the file that it was made from."
_LONGEST_HEADING = 120


def read_pdf(data: bytes) -> Iterator[Block]:
    pages, pictures = _read_pages(data)
    body = without_furniture(pages)
    if not any(body):
        body = [] if pictures else pages
    text = " ".join(run.text for runs in body for run in runs)
    if not text:
        raise UnreadableError(f"has no text layer: it is a scan or a picture. {_NEEDS_OCR}")
    if (unmapped := len(_UNMAPPED.findall(text))) > 0.2 * len(text):
        raise UnreadableError(f"has fonts whose text cannot be copied out. {_NEEDS_OCR}")
    if unmapped:
        yield Note(f"{unmapped:,} characters are in a font whose text cannot be copied out.")
    for number in pictures:
        if not body[number - 1]:
            yield Note(f"page {number} is left out: it is a picture, and needs text recognition (OCR).")
    bands = [band for number, runs in enumerate(body, 1) for band in bands_of(runs, number)]
    yield from _Text(bands, text).blocks()


def _read_pages(data: bytes) -> tuple[list[list[Run]], list[int]]:
    """Each page's text, and the numbers of the pages that are mostly a picture."""
    try:
        document = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableError(
                "is password-protected. Open it and save a copy without a password."
            ) from error
        raise UnreadableError("is damaged, or is no PDF. Open it and save it again.") from error
    pages, pictures = [], []
    with document:
        for number, page in enumerate(document, 1):
            pages.append(runs_of(page))
            if len(pages[-1]) < 4 and next(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]), None):
                pictures.append(number)
            page.close()
    return pages, pictures


class _Text:
    def __init__(self, bands: list[Band], text: str) -> None:
        self._bands = bands
        self._words = {word.strip(".,;:!?()\"'") for word in set(text.lower().split())}
        sizes: Counter[float] = Counter()
        for run in (run for band in bands for cell in band.cells for run in cell):
            sizes[run.size] += len(run.text)
        # Tables and notes may be set smaller than the text, and outweigh it.
        most = max(sizes.values())
        usual = max(size for size, count in sizes.items() if count == most or count >= max(100, most / 4))
        larger = sorted((size for size in sizes if size > 1.12 * usual), reverse=True)
        self._levels = {size: min(level, 9) for level, size in enumerate(larger, 1)}

    def blocks(self) -> Iterator[Block]:
        waiting: Paragraph | None = None  # it may run on in the next column or on the next page
        before: Band | None = None
        for group in self._groups():
            if len(group) > 1:
                found = list(self._table(group))
            else:
                found = list(self._paragraphs(group[0]))
                moved = not before or before.page != group[0].page or before.extent.top > group[0].extent.top
                if waiting and isinstance(found[0], Paragraph) and _runs_on(waiting, found[0], moved=moved):
                    found[:1] = self._continued(waiting, found[0])
                    waiting = None
            if waiting:
                yield waiting
            last = found[-1] if found and len(group) == 1 else None
            waiting, before = last if isinstance(last, Paragraph) else None, group[-1]
            yield from found[:-1] if waiting else found
        if waiting:
            yield waiting

    def _continued(self, begun: Paragraph, rest: Paragraph) -> list[Paragraph]:
        """Over a page's end only the sentence runs on, so that what follows is cited with its own page."""
        ending = rest.text if rest.location == begun.location else next(sentences(rest.text), "")
        whole = replace(begun, text=self._join([begun.text, ending.rstrip()]))
        return [whole, replace(rest, text=left)] if (left := rest.text[len(ending) :]) else [whole]

    def _groups(self) -> Iterator[list[Band]]:
        """The rows of each table together, also across pages, and everything else alone."""
        bands, start = self._bands, 0
        while start < len(bands):
            end = start + 1
            while len(bands[start].cells) > 1 and end < len(bands) and self._continues(start, end):
                end += 1
            yield bands[start:end]
            start = end

    def _continues(self, start: int, position: int) -> bool:
        first, above, band = self._bands[start], self._bands[position - 1], self._bands[position]
        run = band.cells[0][0]
        is_far = band.page == above.page and abs(band.extent.top - above.extent.bottom) > 2.5 * run.height
        if len(band.cells) > 1:
            return (
                lines_up(band, first)
                or not (is_far or band.page != above.page)
                or (not is_far and len(band.cells) == len(first.cells))
            )
        # A label between rows, or a row with one value.
        below = self._bands[position + 1 : position + 2]
        is_plain = len(band.cells[0]) == 1 and len(run.text) <= 40 and run.size <= first.cells[0][0].size
        is_within = bool(below) and len(below[0].cells) > 1 and lines_up(below[0], first)
        return is_plain and is_within and not is_far and position - start > 1

    def _table(self, bands: list[Band]) -> Iterator[Block]:
        grid = in_columns(bands)
        if _is_running_text(grid):
            for column in zip(*grid, strict=True):
                yield from self._paragraphs(Band([[run for cell in column for run in cell]], bands[0].page))
            return
        rows = []
        for band, cells in zip(bands, grid, strict=True):
            texts = [self._join([run.text for run in cell]) for cell in cells]
            if len(band.cells) == 1 and (texts[0] or band.cells[0][0].is_bold):
                label = "".join(texts)
                texts = [label, *[Spanned(label)] * (len(texts) - 1)]
            rows.append(Row(texts, f"page {band.page}"))
        for (above, band), row in zip(pairwise(bands), rows[1:], strict=True):
            row.after_gap = band.extent.top - above.extent.bottom > 2.5 * band.cells[0][0].height
        yield from table_blocks(rows)

    def _paragraphs(self, band: Band) -> Iterator[Block]:
        location = f"page {band.page}"
        if len(band.cells) > 1 and all(len(cell) == 1 for cell in band.cells):
            runs = [cell[0] for cell in band.cells]
            cells = [[replace(runs[0], text=" ".join(run.text for run in runs), right=runs[-1].right)]]
        else:
            cells = band.cells
        for cell in cells:
            whole = self._join([run.text for run in cell])
            level = self._levels.get(cell[0].size, 0) if len(whole) <= _LONGEST_HEADING else 0
            if level and not whole.endswith((".", "。")):
                yield Heading(level, whole, location)
                continue
            text = ""
            for line in self._lines(cell):
                stands_out = cell[0].is_bold and len(cell) == 1 and could_be_heading(line)
                if level := typed_heading_level(line, alone=stands_out):
                    yield from [Paragraph(text, location)] if text else []
                    yield Heading(level, line, location)
                    text = ""
                else:
                    text = f"{text}\n{line}" if text else line
            yield from [Paragraph(text, location)] if text else []

    def _lines(self, cell: Cell) -> list[str]:
        """The lines as the author ended them: a break is the page's doing if the next word had no room."""
        span = extent(cell)
        groups = [[cell[0].text]]
        for above, run in pairwise(cell):
            letter = (run.right - run.left) / len(run.text)
            word = len(run.text.split()[0]) + 1 if run.text[0].isascii() else 2
            is_full = span.right - above.right < letter * min(word, 20) + 0.5 * run.height
            is_full = is_full and span.right - span.left > 10 * run.height
            runs_on = is_full or above.text.endswith(("-", ",", "，")) or run.text[0].islower()
            if runs_on and not starts_a_line(run.text):
                groups[-1].append(run.text)
            else:
                groups.append([run.text])
        return list(map(self._join, groups))

    def _join(self, lines: list[str]) -> str:
        parts = lines[:1]
        for line in lines[1:]:
            last = parts[-1]
            if len(last) > 1 and last[-2] != " " and (broken := _BROKEN_WORD.search(last[-40:])):
                parts[-1] = (last[:-1] if self._is_one_word(broken[1].lower(), line) else last) + line
            else:
                parts.append(line)
        return join_wrapped(parts)

    def _is_one_word(self, start: str, line: str) -> bool:
        """Whether a hyphen at a line's end was only put there to break a word."""
        if not start or not (rest := re.match("[a-z]+", line)) or f"{start}-{rest[0]}" in self._words:
            return False
        return start + rest[0] in self._words or not (
            start in _KEEP_THEIR_HYPHEN or (len(start) > 3 and start in self._words)
        )


def _runs_on(above: Paragraph, below: Paragraph, *, moved: bool) -> bool:
    """`moved`: the second is at the head of another column or page."""
    first = below.text[0]
    goes_on = (first.islower() or (moved and not first.isupper())) and not starts_a_line(below.text)
    return goes_on and len(above.text) > 30 and not ends_a_sentence(above.text)


def _is_running_text(grid: list[list[Cell]]) -> bool:
    """Some programs draw columns of text a line of each at a time, as if they were a table."""
    columns = [[run for cell in column for run in cell] for column in zip(*grid, strict=True)]
    return all(
        len(runs) >= 3
        and sum(run.right - run.left > 11 * run.height for run in runs) >= 0.7 * len(runs)
        and sum(ends_a_sentence(run.text) for run in runs) < 0.6 * len(runs)
        and all(len(cell) <= 1 for row in grid for cell in row)
        and extent(runs).right - extent(runs).left < 1.5 * runs[0].right - 1.5 * runs[0].left
        for runs in columns
    )
