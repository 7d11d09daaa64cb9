"""Cutting a section into passages: at paragraphs, then at sentences, and within an overlong one."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pipelines.errors import ReplydeskError
from pipelines.readers.blocks import Paragraph

DEFAULT_SIZE = 500

_CLOSERS = "\"'”’」』)）"
_SENTENCE_END = re.compile(rf"[。！？…]+[{_CLOSERS}]*\s*|[.!?][{_CLOSERS}]*\s+|[!?](?=[^\x00-\x7f])|\n\s*")
_NO_SENTENCE_END = re.compile(
    r"(?:\b(?:Mr|Mrs|Ms|Dr|St|No|vs|[Aa]pprox|incl|excl|e\.g|i\.e|U\.S|U\.K)|(?:^|\n)\d{1,3})\. $"
).search
# Where to cut an overlong sentence, best first. A comma within a number is no clause's end.
_CUTS = (re.compile(r".*(?:[，；、：]|[,;:]\s)", re.DOTALL), re.compile(r".*\s", re.DOTALL))
_UNBROKEN_END = re.compile(r"[0-9A-Za-z.,:/%$¥-]{1,40}$")


@dataclass(frozen=True, slots=True)
class Chunking:
    """Both in characters. Passages of one section share at most `overlap`, in whole sentences if they fit."""

    size: int = DEFAULT_SIZE
    overlap: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.overlap < self.size:
            raise ReplydeskError("The overlap must be at least 0 and smaller than the chunk size.")


def chunks(paragraphs: Iterable[Paragraph], chunking: Chunking) -> Iterator[Paragraph]:
    """Each passage has the location at which its new text begins."""
    text = location = ""
    for paragraph in paragraphs:
        for number, piece in enumerate(_pieces(paragraph.text, chunking)):
            joint = "\n\n" if text and number == 0 else ""
            needed = len(joint) + len(piece.rstrip())
            turns_page = number == 0 and paragraph.location != location
            if text and (len(text) + needed > chunking.size or turns_page):
                yield Paragraph(text.strip(), location)
                text = _tail(text, min(chunking.overlap, chunking.size - needed))
            text = text + joint + piece if text else piece
            location = paragraph.location
    if text:
        yield Paragraph(text.strip(), location)


def sentences(text: str) -> Iterator[str]:
    """Each keeps the space after it, so that they add up to the text."""
    start = 0
    for match in _SENTENCE_END.finditer(text):
        end = match.end()
        if not _NO_SENTENCE_END(text, max(start - 1, end - 10, 0), end):
            yield text[start:end]
            start = end
    if start < len(text):
        yield text[start:]


def _pieces(paragraph: str, chunking: Chunking) -> Iterator[str]:
    if len(paragraph) <= chunking.size:
        yield paragraph
        return
    for sentence in sentences(paragraph):
        if len(sentence.rstrip()) <= chunking.size:
            yield sentence
        else:
            yield from filter(str.strip, _cut(sentence, chunking.size - chunking.overlap))


def _cut(sentence: str, size: int) -> Iterator[str]:
    start = 0
    while len(sentence) - start > size:
        stop = start + size
        pauses = (pattern.match(sentence, start + size // 2, stop) for pattern in _CUTS)
        if pause := next(filter(None, pauses), None):
            stop = pause.end()
        elif number := _UNBROKEN_END.search(sentence, max(start + size // 2 + 1, stop - 40), stop):
            stop = number.start() if number.end() - number.start() < min(40, size // 2 - 1) else stop
        yield sentence[start:stop]
        start = stop
    yield sentence[start:]


def _tail(text: str, room: int) -> str:
    """The end of a passage, to open the next one."""
    if room <= 0:
        return ""
    tail = ""
    parts = list(sentences(text))
    for sentence in reversed(parts[1:]):
        if len(sentence) + len(tail) > room:
            break
        tail = sentence + tail
    if tail or len(text) <= room:
        return tail
    words = text[-room:]
    return (words.partition(" ")[2] if " " in words.rstrip() else words).lstrip()
