"""A tenant's cases, knowledge and pipeline as one folder, which CI can evaluate with no server."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from evaluation.case_files import WrittenCase, as_yaml
from pipelines.entry import Entry
from pipelines.errors import ReplydeskError
from pipelines.product import Product

CASES, PIPELINE = "cases.yaml", "pipeline.yaml"
_ENTRIES, _PRODUCTS = "knowledge.jsonl", "products.jsonl"

Item = TypeVar("Item", Entry, Product)


def is_bundle(path: Path) -> bool:
    return (path / _ENTRIES).is_file()


def write_bundle(
    folder: Path,
    cases: Iterable[WrittenCase],
    entries: Sequence[Entry],
    products: Sequence[Product],
    pipeline: str,
) -> None:
    """Each entry's id must be its key."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CASES).write_text(as_yaml(cases), encoding="utf-8")
    (folder / PIPELINE).write_text(pipeline, encoding="utf-8")
    _write(folder / _ENTRIES, Entry, entries)
    _write(folder / _PRODUCTS, Product, products)


def read_knowledge(folder: Path) -> tuple[list[Entry], list[Product]]:
    return _read(folder / _ENTRIES, Entry), _read(folder / _PRODUCTS, Product)


def _write(path: Path, kind: type[Item], items: Sequence[Item]) -> None:
    adapter = TypeAdapter(kind)
    path.write_bytes(b"".join(adapter.dump_json(item, exclude_defaults=True) + b"\n" for item in items))


def _read(path: Path, kind: type[Item]) -> list[Item]:
    adapter, items = TypeAdapter(kind), []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            items += [adapter.validate_json(line)] if line.strip() else []
        except ValidationError as error:
            raise ReplydeskError(f"{path}, line {number}: {error.errors()[0]['msg']}.") from None
    return items
