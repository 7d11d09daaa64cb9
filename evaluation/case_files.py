"""Test cases as a shop writes them, in YAML or in a sheet."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from evaluation.cases import Case, holds
from pipelines.entry import Entry
from pipelines.errors import ReplydeskError
from pipelines.readers.blocks import UnreadableError
from pipelines.readers.columns import role_of, roles, yes_or_no
from pipelines.readers.delimited import delimited_rows
from pipelines.readers.text import decode
from pipelines.turn import Said

SUFFIXES = (".yaml", ".yml", ".csv", ".tsv")
_COLUMNS = roles(
    question="question query 问题 提问",
    history="history 历史 上文",
    entry="entry entries expectedentry 条目 期望条目",
    phrase="phrase expectedphrase contains 短语 期望短语 应包含",
    must_not_answer="mustnotanswer 不应回答 不得回答",
)

_Line = Annotated[str, Field(min_length=1, max_length=2000, pattern=r"^[^\x00]*$")]
_Lines = Annotated[
    tuple[_Line, ...], BeforeValidator(lambda each: each if isinstance(each, list | tuple) else [each])
]


class WrittenCase(
    BaseModel, extra="forbid", frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True
):
    question: _Line
    history: _Lines = Field(
        default=(), max_length=20, description="The shopper's and the assistant's, in turn."
    )
    entry: _Lines = Field(default=(), max_length=50, description="The keys of the entries that answer it.")
    phrase: _Line | None = Field(default=None, description="What the answer must contain.")
    must_not_answer: bool = False

    @model_validator(mode="after")
    def _expects_something(self) -> Self:
        if bool(self.entry or self.phrase) == self.must_not_answer:
            raise ValueError("give `entry` or `phrase`, or else `must_not_answer`")
        return self

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([self.question, self.history]).encode()).hexdigest()[:16]


def read_cases(path: Path) -> list[WrittenCase]:
    if path.suffix.lower() not in SUFFIXES:
        raise ReplydeskError(f"{path} must be a {', '.join(SUFFIXES)} file.")
    cases: dict[str, WrittenCase] = {}
    try:
        text = decode(path.read_bytes())
        for place, written in _in_yaml(text) if path.suffix.lower() in SUFFIXES[:2] else _in_sheet(text):
            case = _checked(written, place)
            if cases.setdefault(case.key, case) != case:
                raise UnreadableError(f"asks the question of {place} twice, and expects different things.")
    except UnreadableError as error:
        raise ReplydeskError(f"{path} {error}") from None
    if not cases:
        raise ReplydeskError(f"{path} has no cases.")
    return list(cases.values())


def as_yaml(cases: Iterable[WrittenCase]) -> str:
    plain = [case.model_dump(mode="json", exclude_defaults=True) for case in cases]
    return yaml.safe_dump(plain, allow_unicode=True, sort_keys=False)


def resolved(
    written: Iterable[WrittenCase], entries: Sequence[tuple[str, Entry]]
) -> tuple[list[Case], list[WrittenCase]]:
    """The cases against these entries, each given with its key; and those whose entries are all gone."""
    ids: dict[str, list[str]] = {}
    for key, entry in entries:
        ids.setdefault(key, []).append(entry.id)
    cases, stale = [], []
    for case in written:
        right = [entry_id for key in case.entry for entry_id in ids.get(key, ())]
        if case.entry and not right:
            stale.append(case)
            continue
        if case.phrase and not right:
            right = [entry.id for _, entry in entries if holds(entry.text, case.phrase)]
        history = [
            Said("assistant" if place % 2 else "user", text) for place, text in enumerate(case.history)
        ]
        cases.append(Case(case.key, case.question, history, dict.fromkeys(right, 1), case.phrase or ""))
    return cases, stale


def _checked(written: Any, place: str) -> WrittenCase:
    try:
        return WrittenCase.model_validate(written)
    except ValidationError as error:
        first = error.errors()[0]
        reason = ": ".join([*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")])
        raise UnreadableError(f"has a mistake in {place}: {reason}.") from None


def _in_yaml(text: str) -> Iterator[tuple[str, Any]]:
    try:
        # Every value as it is written: YAML would make a number of the key 007.
        listed = yaml.load(text, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise UnreadableError(f"is not valid YAML: {' '.join(str(error).split())}.") from None
    if not isinstance(listed, list | None):
        raise UnreadableError("must be a list, in which each case starts with `- question:`.")
    return ((f"case {number}", case) for number, case in enumerate(listed or (), 1))


def _in_sheet(text: str) -> Iterator[tuple[str, Mapping[str, Any]]]:
    header: list[str] = []
    for row in delimited_rows(text):
        names = [role_of(cell, _COLUMNS) for cell in row.cells]
        if "question" in names and len(set(filter(None, names))) > 1:
            header = names
        elif cells := {
            name: cell for name, cell in zip(header, row.cells, strict=False) if name and cell.strip()
        }:
            yield row.location, {name: _value(name, cell) for name, cell in cells.items()}
    if not header:
        raise UnreadableError("needs a header with `question`, and `entry`, `phrase` or `must not answer`.")


def _value(name: str, cell: str) -> Any:
    if name == "must_not_answer":
        return cell if yes_or_no(cell) is None else yes_or_no(cell)
    return list(filter(str.strip, re.split(r"[\n|]", cell))) if name in ("history", "entry") else cell
