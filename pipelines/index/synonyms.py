"""A shop's own groups of words that mean the same."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from pipelines.index.text import fold

_MOST_REWORDINGS = 8


class Synonyms:
    def __init__(self, groups: Iterable[Sequence[str]]) -> None:
        self._others: dict[str, list[str]] = {}
        for group in groups:
            words = [word for word in dict.fromkeys(fold(word).strip() for word in group) if word]
            for word in words:
                self._others.setdefault(word, []).extend(other for other in words if other != word)
        longest_first = sorted(self._others, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole_word, longest_first)) or "(?!)")

    def rewordings(self, question: str) -> list[str]:
        """The question with its listed words swapped: all for their first synonym, then for their second."""
        folded = fold(question) if self._others else ""
        counts = [len(self._synonyms_of(found)) for found in self._pattern.finditer(folded)]
        swapped = (self._swapped(folded, turn) for turn in range(max(counts, default=0)))
        singly = (
            f"{folded[: found.start()]}{other}{folded[found.end() :]}"
            for found in self._pattern.finditer(folded)
            for other in self._synonyms_of(found)
        )
        both = [*islice(swapped, _MOST_REWORDINGS), *islice(singly, _MOST_REWORDINGS)]
        return list(dict.fromkeys(both))[:_MOST_REWORDINGS]

    def _swapped(self, folded: str, turn: int) -> str:
        return self._pattern.sub(lambda found: (self._synonyms_of(found)[turn:] or [found[0]])[0], folded)

    def _synonyms_of(self, found: re.Match[str]) -> list[str]:
        return self._others.get(found[0]) or self._others.get(found[0][:-1], [])


def _whole_word(word: str) -> str:
    return rf"(?<![a-z\d]){re.escape(word)}s?(?![a-z\d])" if word.isascii() else re.escape(word)
