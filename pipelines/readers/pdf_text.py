"""A PDF page's text as runs of words with their places, in the order in which the file draws them."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
import pypdfium2.raw as pdfium

from pipelines.readers.pdf_cells import Rule, Word, cells_of
from pipelines.readers.text import clean, join_wrapped

# PDFium puts one of these in place of a hyphen that ends a line.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_BOLD = re.compile(rb"(?i)bold|black|heavy|cmbx")


@dataclass(slots=True)
class Run:
    """Its measures grow rightwards and downwards as the text is read, however the page is turned."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    size: float = 0
    is_bold: bool = False

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_level_with(self, other: "Run") -> bool:
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.4 * min(self.height, other.height)

    def overlap(self, other: "Run") -> float:
        """Negative for the gap between two that are apart."""
        return min(self.right, other.right) - max(self.left, other.left)


def runs_of(page: pypdfium2.PdfPage) -> list[Run]:
    text_page = page.get_textpage()
    try:
        return _Reader(text_page).runs(page)
    finally:
        text_page.close()


def _is_on_line(before: Word, word: Word) -> bool:
    height = min(before.bottom - before.top, word.bottom - word.top)
    shared = min(before.bottom, word.bottom) - max(before.top, word.top)
    return shared > 0.4 * height and word.left > before.right - height


class _Reader:
    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page = text_page.raw
        self._box = pdfium.FS_RECTF()
        self._matrix = pdfium.FS_MATRIX()
        self._font = ctypes.create_string_buffer(128)
        count = text_page.count_chars()
        self._text: str = text_page.get_text_range(errors="replace") if count > 0 else ""
        if len(self._text) != count:  # the bulk call skips some characters, and positions would shift
            codes = (pdfium.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self._text = "".join(chr(code) if 0 < code < 0x110000 else "\ufffd" for code in codes)

    def runs(self, page: pypdfium2.PdfPage) -> list[Run]:
        words = list(_WORD.finditer(self._text))
        if not words:
            return []
        sample = words[:: len(words) // 20 + 1]
        turns = Counter(self._turns(word.start()) for word in sample).most_common(1)[0][0] or 0
        lines: list[list[Word]] = []
        for match in words:
            start, end = match.span()
            left, right, top, bottom = self._place(start, turns)
            if end - start > 1:
                right = max(right, self._place(end - 1, turns)[1])
            word = Word(match[0], left, right, top, bottom, start)
            if lines and _is_on_line(lines[-1][-1], word):
                lines[-1].append(word)
            else:
                lines.append([word])
        # Slanted text is a watermark.
        upright = [line for line in lines if self._turns(line[0].start) is not None]
        return [run for cell in cells_of(upright, list(_rules(page, turns))) if (run := self._run(cell)).text]

    def _run(self, words: list[Word]) -> Run:
        first, last = words[0], words[-1]
        end = last.start + len(last.text)
        text = self._text[first.start : end].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = re.sub("^[\ue000-\uf8ff] ", "• ", re.sub("[\x02\ufffe]", "-", text))
        pdfium.FPDFText_GetMatrix(self._page, first.start, self._matrix)
        size = pdfium.FPDFText_GetFontSize(self._page, first.start) * math.hypot(
            self._matrix.c, self._matrix.d
        )
        is_bold = self._is_bold(first.start) and self._is_bold(end - 1)
        tall = max(first, last, key=lambda word: word.bottom - word.top)  # not a bullet or a raised figure
        text = clean(join_wrapped(text.splitlines()))
        return Run(text, first.left, last.right, tall.top, tall.bottom, round(size, 1), is_bold)

    def _is_bold(self, index: int) -> bool:
        length = pdfium.FPDFText_GetFontInfo(self._page, index, self._font, len(self._font), None)
        return 0 < length <= len(self._font) and _BOLD.search(self._font.value) is not None

    def _turns(self, index: int) -> int | None:
        """Quarter turns to the left, or None for any other angle."""
        pdfium.FPDFText_GetMatrix(self._page, index, self._matrix)
        across, up = self._matrix.a, self._matrix.b
        if min(abs(across), abs(up)) > 0.2 * max(abs(across), abs(up)):
            return None
        return (0 if across > 0 else 2) if abs(across) >= abs(up) else (1 if up > 0 else 3)

    def _place(self, index: int, turns: int) -> tuple[float, float, float, float]:
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._page, index, box)
        return _turned(box.left, box.right, -box.top, -box.bottom, turns)


def _turned(
    left: float, right: float, top: float, bottom: float, turns: int
) -> tuple[float, float, float, float]:
    for _ in range(turns):
        left, right, top, bottom = -bottom, -top, left, right
    return left, right, top, bottom


def _rules(page: pypdfium2.PdfPage, turns: int) -> Iterator[Rule]:
    x0, y0, x1, y1 = (ctypes.c_float() for _ in range(4))
    for index in range(pdfium.FPDFPage_CountObjects(page.raw)):
        drawn = pdfium.FPDFPage_GetObject(page.raw, index)
        if pdfium.FPDFPageObj_GetType(drawn) == pdfium.FPDF_PAGEOBJ_PATH:
            pdfium.FPDFPageObj_GetBounds(drawn, x0, y0, x1, y1)
            left, right, top, bottom = _turned(x0.value, x1.value, -y1.value, -y0.value, turns)
            # A wider shape may be the highlight of a word.
            if right - left < 4 < bottom - top:
                yield Rule((left + right) / 2, top, bottom)
