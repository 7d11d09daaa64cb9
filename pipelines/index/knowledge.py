"""One tenant's entries, searchable by keyword and by vector."""

import itertools
import threading
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from pipelines.entry import Entry
from pipelines.index.keywords import KeywordIndex
from pipelines.index.text import terms
from pipelines.index.vectors import VectorIndex
from pipelines.models.embedder import Vectors


def terms_of(entry: Entry) -> list[str]:
    return terms("\n".join([entry.title, entry.title, *entry.similar_questions, *entry.tags, entry.text]))


class KnowledgeIndex:
    """Holds the vectors of one model, named by `model`, or none."""

    def __init__(self, model: str | None) -> None:
        self.model = model
        self.keywords = KeywordIndex()
        self.vectors = VectorIndex()
        self._entries: dict[int, Entry] = {}
        self._numbers: dict[str, int] = {}
        self._next_number = itertools.count()
        self._writing = threading.Lock()

    def __len__(self) -> int:
        return len(self._numbers)

    def get(self, entry_id: str) -> Entry | None:
        return self._entries.get(self._numbers.get(entry_id, -1))

    def first(self, count: int) -> list[Entry]:
        return list(itertools.islice(self._entries.values(), count))

    def apply(
        self,
        *,
        entries: Sequence[Entry] = (),
        vectors: Mapping[str, Vectors] = MappingProxyType({}),
        removed: Iterable[str] = (),
    ) -> None:
        """Add or replace entries, attach vectors and remove ids. It blocks, but searches go on."""
        with self._writing:
            added = {entry.id: entry for entry in entries}
            outdated = {key: self._numbers[key] for key in (*removed, *added) if key in self._numbers}
            numbered = {next(self._next_number): entry for entry in added.values()}
            self._entries.update(numbered)
            if numbered or outdated:
                self.keywords.write(
                    ((n, terms_of(entry)) for n, entry in numbered.items()), outdated.values()
                )
            self._numbers.update({entry.id: number for number, entry in numbered.items()})
            for entry_id, number in outdated.items():
                del self._entries[number]
                if entry_id not in added:
                    del self._numbers[entry_id]
            self.vectors.write({key: rows for key, rows in vectors.items() if key in self._numbers}, outdated)

    def weights(self, text: str) -> dict[str, float]:
        """How telling each of the text's terms is. In a tiny index every term would else look common."""
        return self.keywords.rarity(dict.fromkeys(terms(text)), padding=10)

    def search_keywords(self, weights: Mapping[str, float], top_k: int) -> list[tuple[Entry, float]]:
        found = self.keywords.search(weights, top_k)
        return [(entry, score) for number, score in found if (entry := self._entries.get(number))]
