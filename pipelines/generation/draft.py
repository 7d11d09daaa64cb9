"""A model's reply as it arrives: checked, and passed on a sentence at a time."""

import re
from collections.abc import Awaitable, Callable, Sequence

from pipelines.errors import ReplydeskError
from pipelines.generation.context import Source
from pipelines.generation.figures import Figures
from pipelines.index.text import terms
from pipelines.reply import Citation

# A full stop ends a sentence only before a space, or "12." would go out ahead of its "88".
_SENTENCE = re.compile(
    r".*?(?:[。！？\n]+[”’）」]*|(?<!\d)[.!?]+[\"')]*(?=\s)|\d[.!?](?=\s+[A-Z]))", re.DOTALL
)
_LIST_NUMBER = re.compile(r"^\s*[(（]?\d{1,2}(?:[.)）、](?!\d))", re.MULTILINE)
_OWN_CITATION = re.compile(r" ?(?:\[\d{1,2}\]|【\d{1,2}】|</?source[^<>]{0,40}>)")
_DECLINED = re.compile(r"NO\\?[_ ]ANSWER|(?i:no_answer)")
_NEAR_QUOTE = 0.75


class Declined(Exception):
    """The model read the sources and found no answer in them."""


class Draft:
    def __init__(
        self, sources: Sequence[Source], instructions: str, on_delta: Callable[[str], Awaitable[None]] | None
    ) -> None:
        texts = [f"{source.title}\n{source.text}" for source in sources]
        self._sources = sources
        self._terms = [set(terms(text)) for text in texts]
        self._figures = Figures("\n".join([*texts, instructions]))  # those may give a hotline or hours
        self._on_delta = on_delta
        self._passed = ""  # the start of the reply, checked and sent

    async def advance(self, reply_so_far: str, is_answer: bool) -> None:
        """Send the sentences that are complete.

        While the text may yet prove to be reasoning, only near-quotes of the sources are safe to show.
        """
        reply_so_far = reply_so_far.lstrip()
        if not reply_so_far.startswith(self._passed):
            self._on_delta, self._passed = None, ""  # it was reasoning; the final message replaces it
        while found := _SENTENCE.match(reply_so_far, len(self._passed)):
            if not (is_answer or self._is_near_quote(found[0])):
                return
            await self._pass(found[0])

    async def finish(self, reply: str) -> str:
        if reply != self._passed.strip():
            await self.advance(reply, is_answer=True)
            await self._pass(reply[len(self._passed) :])
        text = _OWN_CITATION.sub("", reply).strip()
        if not any(character.isalnum() for character in text):
            raise ReplydeskError("The chat model said nothing.")
        return text

    def citations(self, text: str) -> tuple[Citation, ...]:
        """The fewest sources that account for the reply's words; the best-ranked one if none does."""
        unexplained = set(terms(text))
        worth_citing = max(2, len(unexplained) // 6)
        cited: list[int] = []
        while True:
            shares = [len(unexplained & words) for words in self._terms]
            if max(shares) < worth_citing:
                return tuple(self._sources[place].citation for place in sorted(cited or [0]))
            cited.append(shares.index(max(shares)))
            unexplained -= self._terms[cited[-1]]

    async def _pass(self, sentence: str) -> None:
        if _DECLINED.search(sentence):
            raise Declined
        shown = _OWN_CITATION.sub("", sentence)
        if absent := self._absent_from(sentence):
            raise ReplydeskError(f"The chat model stated {absent[0]!r}, which is not in its sources.")
        self._passed += sentence
        if self._on_delta and shown:
            await self._on_delta(shown)

    def _absent_from(self, sentence: str) -> list[str]:
        return self._figures.absent_from(_LIST_NUMBER.sub("", _OWN_CITATION.sub("", sentence)))

    def _is_near_quote(self, sentence: str) -> bool:
        words = set(terms(sentence))
        quoted = len(words & set().union(*self._terms))
        sound = not self._absent_from(sentence) and not _DECLINED.search(sentence)
        return sound and (quoted >= _NEAR_QUOTE * len(words) if words else not sentence.strip())
