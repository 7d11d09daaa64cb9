"""What the chat model may answer from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pipelines.entry import Entry
from pipelines.hits import Verdict, WebPage
from pipelines.index.pieces import excerpt
from pipelines.product import Product
from pipelines.reply import Citation
from pipelines.tools import ToolResult
from pipelines.verbatim import citation_of

_MOST_TOKENS = 1500  # of one entry
_FENCE = re.compile(r"<(?=\s*/?\s*source|\|)", re.IGNORECASE)  # ours, and chat templates' <|...|>


@dataclass(frozen=True, slots=True)
class Source:
    kind: str  # knowledge, product, web or tool
    title: str
    text: str
    citation: Citation


def sources_of(
    verdict: Verdict, pages: Sequence[WebPage], top_k: int, wanted: Mapping[str, float]
) -> list[Source]:
    """Only what the gate let through: an entry that it turned down would invite a guess."""
    sources = []
    if verdict.decision == "answer":
        sources = [_product(product) for product in verdict.products] or [
            _entry(hit.entry, wanted) for hit in verdict.hits[:top_k]
        ]
    return sources + [
        _source("web", page.title, page.snippet, Citation(page.url, page.title, page.url)) for page in pages
    ]


def looked_up(results: Sequence[ToolResult]) -> list[Source]:
    # Not titled by its arguments: those are the shopper's figures, which the model may not confirm.
    return [_source("tool", each.call.name, each.text, citation_of(each)) for each in results]


def fenced(sources: Sequence[Source]) -> str:
    return "\n".join(
        f'<source kind="{source.kind}">\n{source.title}\n{source.text}\n</source>' for source in sources
    )


def defused(text: str) -> str:
    """The text, unable to close a fence or open one."""
    return _FENCE.sub("‹", text)


def _source(kind: str, title: str, text: str, citation: Citation) -> Source:
    return Source(kind, defused(title), defused(text), citation)


def _entry(entry: Entry, wanted: Mapping[str, float]) -> Source:
    text = excerpt(entry.text, wanted, _MOST_TOKENS)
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
