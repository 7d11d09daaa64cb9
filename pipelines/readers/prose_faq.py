"""Questions and answers typed into a document as "Q: …" and "A: …", or "问：" and "答："."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from pipelines.readers.blocks import CAPTION_LEVEL, Block, Heading, Paragraph

QUESTION_LEVEL = CAPTION_LEVEL + 10

_NUMBER = r"(?:\d{1,4}[.、)）] ?)?"
_QUESTION = re.compile(rf"^{_NUMBER}(?:Q|Question|问题?|問題?) ?\d* ?[:：] *", re.MULTILINE)
_ANSWER = re.compile(r"(?:^|(?<=[?？]) *)(?:A|Answer|答案?|回答) ?\d* ?[:：] *", re.MULTILINE)
_MAX_QUESTION = 300


def mark_questions(blocks: Iterable[Block]) -> Iterator[Block]:
    """Turn each question that an answer follows into a heading at `QUESTION_LEVEL`."""
    waiting: Paragraph | None = None  # a question, whose answer may open the next paragraph
    answering = False
    for block in _split_at_questions(blocks):
        if waiting:
            if isinstance(block, Paragraph) and _ANSWER.match(block.text):
                block = Paragraph(f"{waiting.text}\n{block.text}", waiting.location)
            else:
                yield waiting
            waiting = None
        if not isinstance(block, Paragraph) or not (mark := _QUESTION.match(block.text)):
            yield block
            continue
        if answering:
            yield Heading(QUESTION_LEVEL, "")
        answer = _ANSWER.search(block.text, mark.end(), _MAX_QUESTION)
        question = " ".join(block.text[mark.end() : answer.start()].split()) if answer else ""
        answering = bool(question)
        if answer and question:
            yield Heading(QUESTION_LEVEL, question, block.location)
            if text := block.text[answer.end() :].strip():
                yield Paragraph(text, block.location)
        else:
            waiting = block
    if waiting:
        yield waiting


def _split_at_questions(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Paragraph) and (marks := list(_QUESTION.finditer(block.text))):
            cuts = [0, *(mark.start() for mark in marks), len(block.text)]
            parts = (block.text[start:end].strip() for start, end in pairwise(cuts))
            yield from (Paragraph(part, block.location) for part in parts if part)
        else:
            yield block
