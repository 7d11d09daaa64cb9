"""Blocks to entries: a passage never spans two headings, and a table row stands by itself."""

import re
from collections.abc import Iterable, Iterator

from pipelines.readers.blocks import Block, Heading, Note, Paragraph, Record
from pipelines.readers.chunks import Chunking, chunks
from pipelines.readers.columns import faq_columns
from pipelines.readers.draft import PATH_SEPARATOR, Draft
from pipelines.readers.faq import faq_drafts
from pipelines.readers.prose_faq import QUESTION_LEVEL, mark_questions

_MAX_ROW_NAME = 60
_BARE_NUMBER = re.compile(r"[\d.]{1,4}").fullmatch


def to_drafts(blocks: Iterable[Block], name: str, chunking: Chunking) -> Iterator[Draft | Note]:
    """`name` is the title of the passages that stand under no heading."""
    return _gather_similar_questions(_Outline(name, chunking).drafts(mark_questions(blocks)))


class _Outline:
    def __init__(self, name: str, chunking: Chunking) -> None:
        self._name = name
        self._chunking = chunking
        self._path: list[Heading] = []
        self._unshown: list[Heading] = []  # the headings of `_path` that have no entry under them yet
        self._unused_columns: set[str] = set()

    def drafts(self, blocks: Iterable[Block]) -> Iterator[Draft | Note]:
        paragraphs: list[Paragraph] = []
        for block in blocks:
            if isinstance(block, Note):
                yield block
            elif isinstance(block, Paragraph):
                paragraphs.append(block)
            else:
                if paragraphs:
                    yield from self._section(paragraphs)
                    paragraphs = []
                yield from self._record(block) if isinstance(block, Record) else self._enter(block)
        yield from self._section(paragraphs)
        yield from self._enter(Heading(0, ""))

    def _enter(self, heading: Heading) -> Iterator[Draft]:
        """A heading with no text only ends the open ones."""
        if self._unshown and self._unshown[-1].level >= heading.level:
            # A heading with nothing under it is a statement: "Free delivery over $50".
            self._unshown.pop()
            lone = self._path.pop()
            yield from self._section([Paragraph(lone.text, lone.location)])
        self._path = [outer for outer in self._path if outer.level < heading.level]
        if heading.text:
            self._path.append(heading)
            self._unshown.append(heading)

    def _section(self, paragraphs: list[Paragraph]) -> Iterator[Draft]:
        pieces = list(chunks(paragraphs, self._chunking))
        if len(pieces) == 1 and self._path and self._path[-1].level == QUESTION_LEVEL:
            *outer, question = (heading.text for heading in self._path)
            self._unshown = []
            yield Draft("faq", question, pieces[0].text, pieces[0].location, tags=tuple(outer))
            return
        for piece in pieces:
            yield self._passage(piece.text, piece.location)

    def _record(self, record: Record) -> Iterator[Draft | Note]:
        columns = faq_columns(record.names)
        if columns is None:
            yield from self._row(record)
            return
        for position in columns.unused:
            name = record.names[position]
            if record.values[position] and name not in self._unused_columns:
                self._unused_columns.add(name)
                column = f"“{name}”" if name else f"{position + 1}, which has no name,"
                yield Note(f"Column {column} is left out: it is no question, answer or tag.")
        for draft in faq_drafts(record, columns):
            if isinstance(draft, Draft) and draft.text and not draft.title:
                yield Note(f"{record.location or 'A record'} has no question, and is kept as a passage.")
                yield from self._section([Paragraph(draft.text, record.location)])
            elif isinstance(draft, Draft) and columns.is_article and len(draft.text) > self._chunking.size:
                self._unshown = []
                paragraphs = (Paragraph(part) for part in draft.text.split("\n\n") if part.strip())
                for piece in chunks(paragraphs, self._chunking):
                    yield draft._replace(kind="passage", text=piece.text)
            else:
                self._unshown = []
                yield draft

    def _row(self, record: Record) -> Iterator[Draft]:
        cells = [(name, value) for name, value in zip(record.names, record.values, strict=True) if value]
        if not cells:
            return
        lines = [f"{name}: {value}" if name else value for name, value in cells]
        text = ("\n" if any(record.names) else " | ").join(lines)
        lead = 1 if len(cells) > 2 and _BARE_NUMBER(cells[0][1]) else 0
        row_name = cells[lead][1] if len(cells[lead][1]) <= _MAX_ROW_NAME else ""
        if len(text) <= self._chunking.size:
            yield self._passage(text, record.location, row_name)
            return
        for piece in _split_row(cells, lead, self._chunking.size):
            yield self._passage(piece, record.location, row_name)

    def _passage(self, text: str, location: str, row_name: str = "") -> Draft:
        path = [heading.text for heading in self._path] or [self._name]
        if row_name and row_name != path[-1]:
            path.append(row_name.replace("\n", " "))
        self._unshown = []
        return Draft("passage", PATH_SEPARATOR.join(path), text, location)


def _split_row(cells: list[tuple[str, str]], lead: int, size: int) -> Iterator[str]:
    """Every piece of an overlong row says which row it is of, and every value keeps its column's name."""
    opening = ": ".join(filter(None, cells[lead])) + "\n"
    if len(opening) > size // 3:
        opening = ""
    room = size - len(opening)
    lines = []
    for name, value in cells[:lead] + cells[lead + 1 :] if opening else cells:
        label = f"{name}: " if name else ""
        if len(label) > room // 2:
            label, value = "", label + value
        lines += [label + piece.text for piece in chunks([Paragraph(value)], Chunking(room - len(label)))]
    text = lines[0]
    for line in lines[1:]:
        if len(text) + 1 + len(line) > room:
            yield opening + text
            text = line
        else:
            text += "\n" + line
    yield opening + text


def _gather_similar_questions(items: Iterable[Draft | Note]) -> Iterator[Draft | Note]:
    """Many exports give each similar question a row of its own, below its entry."""
    last: Draft | None = None
    more: list[str] = []
    for item in items:
        if isinstance(item, Note):
            yield item
        elif last and _continues(last, item):
            more += item.similar_questions
        elif not item.text:
            question = item.title or item.similar_questions[0]
            yield Note(f"{item.location or 'A record'} is left out: “{question}” has no answer.")
        else:
            if last:
                yield _with_questions(last, more)
            last, more = item, []
    if last:
        yield _with_questions(last, more)


def _continues(last: Draft, row: Draft) -> bool:
    if last.kind != "faq" or row.kind != "faq" or not row.similar_questions:
        return False
    return row.title in ("", last.title) and row.text in ("", last.text) and row.tags in ((), last.tags)


def _with_questions(draft: Draft, more: list[str]) -> Draft:
    if not more:
        return draft
    return draft._replace(similar_questions=tuple(dict.fromkeys((*draft.similar_questions, *more))))
