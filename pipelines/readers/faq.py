"""Records that hold a question and its answer."""

import json
import re
from collections.abc import Iterable, Iterator

from pipelines.readers.blocks import Note, Record
from pipelines.readers.columns import SPREADSHEET_ERRORS, FaqColumns, yes_or_no
from pipelines.readers.draft import Draft
from pipelines.readers.text import one_line

_QUESTION_SEPARATOR = re.compile(r"[|｜\n;；]+|##+|(?<=[?？])[,，、/ ]+")
_TAG_SEPARATOR = re.compile(r"[|｜\n;；,，、]+")


def faq_drafts(record: Record, columns: FaqColumns) -> Iterator[Draft | Note]:
    """A draft with no text stands for a row that only adds similar questions to the one above."""

    def cells(positions: Iterable[int]) -> list[str]:
        return [value for position in positions if (value := record.values[position])]

    similar = [part for cell in cells(columns.similar) for part in split_questions(cell)]
    tags = tuple(dict.fromkeys(tag for cell in cells(columns.tags) for tag in split_tags(cell)))
    enabled = False not in map(yes_or_no, cells(columns.status))
    for number, (question_column, answer_columns) in enumerate(columns.pairs):
        question, *others = _questions(record.values[question_column])
        answers = [answer for answer in cells(answer_columns) if answer not in SPREADSHEET_ERRORS]
        answer = "\n".join(dict.fromkeys(answers + cells(columns.link))) if answers else ""
        if number == 0:
            others += similar
        own_id = "".join(cells(columns.id))
        if question and not answer and not others:
            yield Note(f"{record.location or 'A record'} is left out: “{question}” has no answer.")
        elif question or answer or others:
            yield Draft(
                "faq",
                question,
                answer,
                record.location,
                similar_questions=tuple(other for other in dict.fromkeys(others) if other != question),
                tags=tags,
                own_id=f"{own_id}/{number + 1}" if own_id and number else own_id,
                enabled=enabled,
            )


def split_questions(cell: str) -> list[str]:
    return _split(cell, _QUESTION_SEPARATOR)


def split_tags(cell: str) -> list[str]:
    return _split(cell, _TAG_SEPARATOR)


def join_items(items: Iterable[str], separator: str) -> str:
    """A cell from which `split_questions` or `split_tags` gets the same items back."""
    listed = list(items)
    cell = separator.join(listed)
    splitter = split_questions if separator == "\n" else split_tags
    return cell if splitter(cell) == listed else json.dumps(listed, ensure_ascii=False)


def _split(cell: str, separator: re.Pattern[str]) -> list[str]:
    parts = _json_list(cell) or separator.split(cell)
    return list(filter(None, map(one_line, parts)))


def _json_list(cell: str) -> list[str]:
    try:
        items = json.loads(cell) if cell.startswith('["') else []
    except ValueError:
        return []
    return [str(item) for item in items]


def _questions(cell: str) -> list[str]:
    """Some shops list every wording in the question's own cell, one a line."""
    if listed := _json_list(cell):
        return list(map(one_line, listed))
    lines = [line.strip() for line in cell.split("\n") if line.strip()]
    if len(lines) > 1 and all(line.endswith(("?", "？", "吗", "嗎")) for line in lines):
        return lines
    return [" ".join(lines)]
