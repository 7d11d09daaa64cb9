"""Labelled sets in the BEIR layout: corpus.jsonl, queries.jsonl, qrels/test.tsv, unanswerable.jsonl."""

import csv
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from evaluation.cases import Case, LabelledSet
from pipelines.entry import Entry
from pipelines.errors import ReplydeskError
from pipelines.product import Product
from pipelines.turn import Said

Row = TypeVar("Row", bound="_Row")


class _Row(BaseModel, coerce_numbers_to_str=True):
    id: str = Field(alias="_id")
    text: str


class _Document(_Row):
    title: str | None = None
    # Beyond BEIR, so that one set can hold a whole shop.
    kind: Literal["faq", "passage", "product"] = "passage"
    similar_questions: tuple[str, ...] = ()
    sku: str = ""
    price: str = ""
    stock: int | None = None
    on_sale: bool = True
    attributes: dict[str, str] = Field(default_factory=dict)


class _Query(_Row):
    history: tuple[Said, ...] = ()


def read_beir(folder: Path, *, faq: bool = False, sample: int | None = None) -> LabelledSet:
    """With `faq`, each line of a document's text is a similar question.

    `sample` draws that many queries, and half as many unanswerable ones, the same on every run.
    """
    if not folder.is_dir():
        raise ReplydeskError(f"There is no folder {folder}.")
    documents = list(_rows(folder / "corpus.jsonl", _Document))
    gains = _gains(folder / "qrels" / "test.tsv")
    # BEIR keeps the queries of all its splits in one file.
    queries = [query for query in _rows(folder / "queries.jsonl", _Query) if query.id in gains]
    if not documents or not queries:
        raise ReplydeskError(
            f"{folder} has no {'query with a relevant document' if documents else 'documents'}."
        )
    extra = folder / "unanswerable.jsonl"
    unanswerable = list(_rows(extra, _Query)) if extra.exists() else []
    cases = [
        *(Case(row.id, row.text, row.history, gains[row.id]) for row in _sampled(queries, sample)),
        *(Case(row.id, row.text, row.history) for row in _sampled(unanswerable, sample and sample // 2)),
    ]
    return LabelledSet(
        name=folder.resolve().name,
        entries=[_entry(row, faq) for row in documents if row.kind != "product"],
        products=[_product(row) for row in documents if row.kind == "product"],
        cases=cases,
    )


def _lines(path: Path) -> list[str]:
    if not path.is_file():
        raise ReplydeskError(
            f"{path} is missing: a BEIR folder has corpus.jsonl, queries.jsonl and qrels/test.tsv."
        )
    try:
        return path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ReplydeskError(f"{path} is not UTF-8; save it as that.") from None


def _rows(path: Path, model: type[Row]) -> Iterator[Row]:
    seen = set()
    for number, line in enumerate(_lines(path), start=1):
        if not line.strip():
            continue
        try:
            row = model.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            field = "".join(f"{step}: " for step in first["loc"])
            raise ReplydeskError(f"{path}, line {number}: {field}{first['msg']}.") from None
        if row.id in seen:
            raise ReplydeskError(f"{path}, line {number}: the id {row.id} stands twice.")
        seen.add(row.id)
        yield row


def _gains(path: Path) -> dict[str, dict[str, int]]:
    gains: dict[str, dict[str, int]] = {}
    for number, cells in enumerate(csv.reader(_lines(path), delimiter="\t"), start=1):
        try:
            query, document, score = cells
            if int(score) > 0:
                gains.setdefault(query, {})[document] = int(score)
        except ValueError:
            if number > 1 and "".join(cells).strip():
                raise ReplydeskError(
                    f"{path}, line {number}: expected a query's id, a document's id and a whole number, "
                    "with tabs between."
                ) from None
    return gains


def _sampled(rows: list[_Query], limit: int | None) -> list[_Query]:
    return random.Random(0).sample(rows, limit) if limit and limit < len(rows) else rows


def _entry(row: _Document, faq: bool) -> Entry:
    title = row.title or ""
    if faq:
        lines = [line.strip() for line in [title, *row.text.splitlines()] if line.strip()] or [""]
        return Entry(id=row.id, title=lines[0], text="", similar_questions=tuple(lines[1:]))
    if row.kind == "faq":
        return Entry(id=row.id, title=title, text=row.text, similar_questions=row.similar_questions)
    return Entry(id=row.id, title=title, text=row.text, kind="passage")


def _product(row: _Document) -> Product:
    details = row.model_dump(include={"sku", "price", "stock", "on_sale", "attributes"})
    return Product(id=row.id, title=row.title or row.text, **details)
