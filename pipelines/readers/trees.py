"""JSON and XML: nested values as records, with the names above them as headings."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from pipelines.readers import limits
from pipelines.readers.blocks import Block, Heading, Paragraph, Record
from pipelines.readers.columns import faq_columns, role_of, roles
from pipelines.readers.faq import join_items
from pipelines.readers.headers import QUESTION_ENDS, Row
from pipelines.readers.html import cell_text
from pipelines.readers.tables import sheet_blocks
from pipelines.readers.text import one_line

Tree = str | list["Tree"] | dict[str, "Tree"]

_LANGUAGE = re.compile(r"(?i)(?:zh|en|cn)(?:[-_][a-z]+)?").fullmatch
_NAMES = roles(name="name title heading category section topic label 名称 标题 分类 类别")
_WRAPPERS = roles(wrapper="data list items item records record rows row results result entries root")
_MAX_HEADING = 80
_MAX_FIELDS = 60  # with more, an object is a mapping and no record


def tree_blocks(tree: Tree, depth: int = 1) -> Iterator[Block]:
    limits.check_nesting(depth)
    if isinstance(tree, str):
        yield from (Paragraph(part.strip()) for part in cell_text(tree).split("\n\n") if part.strip())
    elif isinstance(tree, dict):
        yield from _object(tree, depth, "")
    elif tree and all(isinstance(row, list) and _are_texts(row) for row in tree):
        yield from sheet_blocks([Row(_texts(row), f"row {number}") for number, row in enumerate(tree, 1)])
    else:
        for number, item in enumerate(tree, 1):
            if isinstance(item, dict):
                yield from _object(item, depth, f"record {number}")
            else:
                yield from tree_blocks(item, depth + 1)


def _object(fields: dict[str, Tree], depth: int, location: str) -> Iterator[Block]:
    if (pairs := _questions_as_keys(fields)) is not None:
        yield from (
            Record(("question", "answer"), [one_line(asked), answer], location) for asked, answer in pairs
        )
        return
    cells: dict[str, str] = {}
    nested: dict[str, Tree] = {}
    is_faq = faq_columns(tuple(fields)) is not None
    has_own_values = any(isinstance(value, str) for value in fields.values())
    for name, value in fields.items():
        if isinstance(value, str):
            cells[name] = cell_text(value)
        elif (is_faq or _is_detail(value, has_own_values or bool(location))) and not _holds_faq(value):
            cells.update(_flattened(name, value, depth, is_faq))
        else:
            nested[name] = value
    title = next((text for name, text in cells.items() if role_of(name, _NAMES)), "") if nested else ""
    is_heading = 0 < len(title) <= _MAX_HEADING and not is_faq
    if is_heading:
        yield Heading(2 * depth, one_line(title))
    if len(cells) > _MAX_FIELDS and not is_faq:
        yield from (Paragraph(f"{one_line(name)}: {text}") for name, text in cells.items() if text)
    elif len(cells) > is_heading:
        yield Record(tuple(map(one_line, cells)), list(cells.values()), location)
    for name, value in nested.items():
        if inner := _peeked(tree_blocks(value, depth + 1)):
            yield Heading(2 * depth + 1, "" if role_of(name, _WRAPPERS) else one_line(name))
            yield from inner
    if nested:
        yield Heading(2 * depth, "")


def _peeked(blocks: Iterator[Block]) -> Iterator[Block] | None:
    first = next(blocks, None)
    return None if first is None else chain([first], blocks)


def _questions_as_keys(fields: dict[str, Tree]) -> list[tuple[str, str]] | None:
    if not fields or 2 * sum(name.endswith(QUESTION_ENDS) for name in fields) <= len(fields):
        return None
    answers = list(fields.values())
    return list(zip(fields, _texts(answers), strict=True)) if _are_texts(answers) else None


def _is_detail(value: Tree, within_record: bool) -> bool:
    """Whether this describes its parent, as a size or a list of colours does."""
    if isinstance(value, str):
        return True
    if not within_record or len(value) > _MAX_FIELDS:
        return False
    if isinstance(value, list):
        return _are_texts(value)
    return all(_is_detail(inner, True) for inner in value.values())


def _holds_faq(value: Tree) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not isinstance(first, dict):
        return False
    is_faq = faq_columns(tuple(first)) is not None or _questions_as_keys(first) is not None
    return is_faq or any(map(_holds_faq, first.values()))


def _flattened(name: str, value: Tree, depth: int, is_faq: bool) -> Iterator[tuple[str, str]]:
    limits.check_nesting(depth)
    if isinstance(value, str):
        yield name, cell_text(value)
    elif isinstance(value, list):
        items = [" ".join(text for _, text in _flattened(name, item, depth + 1, is_faq)) for item in value]
        yield name, _joined(name, list(filter(None, items)), is_faq)
    else:
        for key, inner in value.items():
            # <tags><tag>…</tag></tags> is one list, and {"question": {"zh": …}} a question.
            is_list = is_faq and len(value) == 1
            inner_name = f"{name}_{key}" if _LANGUAGE(key) else name if is_list else f"{name} / {key}"
            yield from _flattened(inner_name, inner, depth + 1, is_faq)


def _joined(name: str, items: list[str], is_faq: bool) -> str:
    columns = faq_columns((name, "question", "answer")) if is_faq else None
    if columns and 0 in columns.tags:
        return join_items(items, ", ")
    if columns and (0 in columns.similar or columns.pairs[0][0] == 0):
        return json.dumps(items, ensure_ascii=False) if items else ""
    return ("\n" if is_faq or any(len(item) > 40 for item in items) else ", ").join(items)


def _are_texts(values: list[Tree]) -> bool:
    return all(isinstance(value, str) for value in values)


def _texts(values: Iterable[Tree]) -> list[str]:
    return [cell_text(value) for value in values if isinstance(value, str)]
