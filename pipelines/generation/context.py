"""What the chat model may answer from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.hits import Hit, Verdict, WebPage
from pipelines.product import Product
from pipelines.reply import Citation

_LONGEST_TEXT = 4000
_FENCE = re.compile(r"<(?=\s*/?\s*source|\|)", re.IGNORECASE)  # ours, and chat templates' <|...|>


@dataclass(frozen=True, slots=True)
class Source:
    kind: str  # knowledge, product or web
    title: str
    text: str
    citation: Citation


def sources_of(verdict: Verdict | None, pages: Sequence[WebPage], top_k: int) -> list[Source]:
    """Only what the gate let through: an entry that it turned down would invite a guess."""
    sources = []
    if verdict and verdict.decision == "answer":
        sources = [_product(product) for product in verdict.products] or [
            _entry(hit) for hit in verdict.hits[:top_k]
        ]
    return sources + [
        _source("web", page.title, page.snippet, Citation(page.url, page.title, page.url)) for page in pages
    ]


def fenced(sources: Sequence[Source]) -> str:
    return "\n".join(
        f'<source kind="{source.kind}">\n{source.title}\n{source.text}\n</source>' for source in sources
    )


def defused(text: str) -> str:
    """The text, unable to close a fence or open one."""
    return _FENCE.sub("‹", text)


def _source(kind: str, title: str, text: str, citation: Citation) -> Source:
    return Source(kind, defused(title), defused(text), citation)


def _entry(hit: Hit) -> Source:
    entry = hit.entry
    text = entry.text if len(entry.text) <= _LONGEST_TEXT else hit.passage or entry.text[:_LONGEST_TEXT]
    return _source(
        "knowledge", entry.title, text, Citation(entry.id, entry.title, entry.source, entry.location)
    )


def _product(product: Product) -> Source:
    facts = {"price": product.price, "in stock": product.stock, "SKU": product.sku, "link": product.url}
    lines = [
        f"{name}: {value}"
        for name, value in [*facts.items(), *product.attributes.items()]
        if value or value == 0
    ]
    return _source("product", product.title, "\n".join(lines), Citation(product.id, product.title))
