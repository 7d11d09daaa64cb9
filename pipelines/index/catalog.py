"""A shop's products, found by title, SKU and attributes."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipelines.hits import ByReference
from pipelines.index.text import fold, is_bigram, spelled_out, terms
from pipelines.judging.marks import VARIANT_WORDS, Mark, marks_in, with_digits
from pipelines.product import Product
from pipelines.topic import ABOUT_BUYING, COLOUR, topic_of

_MOST_CHECKED = 300
_WORD = re.compile(r"[a-z\d]+(?:[-‐‑–_/.][a-z\d]+)*")
_VARIANT = re.compile(rf"(?<![a-z])(?:{VARIANT_WORDS})(?![a-z])")
_MEASURE_WORDS = re.compile(r"标准版|[个台件只款版种]|多[大重长高宽]|\b(?:model|version|heavy|big|large)\b")


@dataclass(frozen=True, slots=True)
class ProductMatch(ByReference):
    products: tuple[Product, ...] = ()
    confidence: float = 0.0


@dataclass(frozen=True, slots=True)
class _Wanted:
    terms: frozenset[str]
    marks: list[Mark]
    colours: frozenset[str]


class Catalog:
    """Immutable. It holds products that are off sale too, so that asking for one finds no sibling."""

    def __init__(self, products: Iterable[Product] = ()) -> None:
        self._products = list(products)
        self._texts = [_plain(" | ".join([p.title, *p.attributes.values()])) for p in self._products]
        holders: dict[str, list[int]] = defaultdict(list)
        self._by_sku: dict[str, list[int]] = defaultdict(list)
        values: set[tuple[str, str]] = set()
        for position, (product, text) in enumerate(zip(self._products, self._texts, strict=True)):
            for term in set(terms(f"{text} | {' | '.join(product.attributes)}")):
                holders[term].append(position)
            self._by_sku[_bare(fold(product.sku))].append(position)
            values.update(product.attributes.items())
        self._holders = {term: np.array(positions, np.int32) for term, positions in holders.items()}
        self._attribute_names = {term for name, _ in values for term in _words(name)}
        self._attributes_by_value: dict[str, set[str]] = defaultdict(set)
        for name, value in values:
            if len(words := _words(value)) == 1:
                self._attributes_by_value[words[0]].add(name)

    def __len__(self) -> int:
        return len(self._products)

    def match(self, question: str, top_k: int) -> ProductMatch:
        text = _plain(question)
        positions, text_left = self._named_by_sku(text)
        wanted = _Wanted(_subject(text_left), marks_in(text_left), _colours(text_left))
        # Numbers and codes are checked for each product, however they were typed.
        typed = frozenset(
            terms(" ".join(mark.written for mark in wanted.marks if mark.is_code or not mark.series))
        )
        typed -= self._holders.keys()
        weights = {term: self._rarity(term) for term in wanted.terms - typed if self._counts(term)}
        scores = np.zeros(len(self._products))
        for term in weights.keys() & self._holders.keys():
            scores[self._holders[term]] += weights[term]
        named = 2 * self._rarity("") if positions else 0.0
        if not positions:
            best_first = np.argsort(-scores, kind="stable")[:_MOST_CHECKED]
            positions = [int(position) for position in best_first if scores[position] > 0]
            if not any(term in self._holders for term in weights.keys() - self._attribute_names):
                positions = []
        fitting = self._best_fitting(positions, scores.tolist(), wanted)
        products = [self._products[position] for position in fitting if self._products[position].on_sale]
        if not products:
            return ProductMatch()
        explained = (scores[fitting[0]] + named) / (sum(weights.values()) + named)
        is_shopping = ABOUT_BUYING.search(text) or wanted.terms & self._attribute_names
        ceiling = 0.97 if is_shopping else 0.8 if named or any(mark.series for mark in wanted.marks) else 0.6
        if not named and not is_shopping and all(term.isdigit() for term in weights):
            return ProductMatch()
        products.sort(key=lambda product: product.stock == 0)
        return ProductMatch(tuple(products[:top_k]), float(ceiling * explained**1.5))

    def _named_by_sku(self, text: str) -> tuple[list[int], str]:
        for word in _WORD.findall(text):
            # A short SKU could as well be a quantity or a plain word.
            sku = _bare(word)
            if sku in self._by_sku and (len(sku) >= 5 or not sku.isdigit()) and not word.isalpha():
                positions = self._by_sku[sku]
                if not any(sku == _bare(mark.written) for mark in marks_in(self._texts[positions[0]])):
                    return positions, text.replace(word, " ")
        return [], text

    def _counts(self, term: str) -> bool:
        return term in self._holders or not is_bigram(term)

    def _rarity(self, term: str) -> float:
        return math.log(2 + (len(self._products) + 10) / (len(self._holders.get(term, ())) + 1))

    def _best_fitting(self, best_first: list[int], scores: list[float], wanted: _Wanted) -> list[int]:
        fitting: list[int] = []
        for position in best_first:
            if fitting and scores[position] < scores[fitting[0]] - 1e-9:
                break
            if self._fits(position, wanted):
                fitting.append(position)
        # Whoever names a lamp in full does not mean the lamp "Pro" or "with dimmer".
        whole = [at for at in fitting if wanted.terms.issuperset(_words(self._products[at].title))]
        plain = [
            at
            for at in fitting
            if wanted.terms.issuperset(terms(" ".join(_VARIANT.findall(self._texts[at]))))
        ]
        return whole or (plain if wanted.marks else []) or fitting

    def _fits(self, position: int, wanted: _Wanted) -> bool:
        text, attributes = self._texts[position], self._products[position].attributes
        own = marks_in(text)
        if not all(any(_names(mark, other) for other in own) for mark in wanted.marks):
            return False
        if (colours := _colours(text)) and not wanted.colours <= colours:
            return False
        others = (wanted.terms & self._attributes_by_value.keys()).difference(terms(text))
        return not any(self._attributes_by_value[value] & attributes.keys() for value in others)


def _names(asked: Mark, own: Mark) -> bool:
    return asked.matches(own) and asked.time == own.time and (not asked.is_code or asked.series == own.series)


def _plain(text: str) -> str:
    return with_digits(spelled_out(fold(text)))


def _subject(text: str) -> frozenset[str]:
    return frozenset(terms(_MEASURE_WORDS.sub(" ", topic_of(ABOUT_BUYING.sub(" ", text)))))


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code)


def _words(text: str) -> list[str]:
    """Terms without the single Chinese characters, which say little."""
    return [term for term in terms(text) if term.isascii() or len(term) > 1]


def _colours(text: str) -> frozenset[str]:
    return frozenset(colour.replace("gray", "grey") for colour in COLOUR.findall(text))
