"""A short text, read for the details that embeddings miss."""

import re
from dataclasses import dataclass
from functools import lru_cache

from pipelines.index.text import HAN, fold, spelled_out, terms
from pipelines.judging.marks import Mark, marks_in

# These ask, apologise or name a thing, and deny nothing.
_NO_DENIAL = re.compile(
    rf"([{HAN}])[不没]\1|[不没](?=[啊呀呢]?(?:$|[^\w]))|没有(?=$|[^\w])|不好意思|对不起|不知道|非常|不错|差不多|要不"
    r"|无[线理人]|[区类级特性差识分]别|别[的人]|\bor not\b|^no[,.!]|\bno\.|\bnot sure\b|\bnot know\b"
)
_FILLER = r"(?:(?:be|been|being|yet|even|still|really|ever|able|to|an?|the|my|any|have|has|had|get|it|i) )*"
_DENIAL = re.compile(
    rf"\b(?:not|no|never|without|unable|non|stop(?:s|ped)|fail(?:s|ed)? to)[- ]{_FILLER}(?P<word>[a-z]+)"
    r"|\b(?:non|un(?!der|til|i[tvfoq]|less|able))(?P<root>[a-z]{4,})"
    rf"|(?:没有|不是|无法|[不没未无非别])(?P<han>[{HAN}]{{1,2}}|[a-z]+)"
)


@dataclass(frozen=True, slots=True)
class Wording:
    marks: list[Mark]
    terms: frozenset[str]  # with the words of denial left out
    denied: frozenset[str]  # those of `terms` that follow "not", "un-", "没" and the like

    def likeness(self, other: "Wording") -> float:
        return 2 * len(self.terms & other.terms) / (len(self.terms) + len(other.terms) or 1)


@lru_cache(maxsize=5_000)
def wording_of(text: str) -> Wording:
    spelled = spelled_out(fold(text))
    denied: set[str] = set()

    def plain(found: re.Match[str]) -> str:
        rest = found[found.lastgroup or 0]
        denied.update(terms(rest)[-1:])
        return f" {rest}"

    affirmed = _DENIAL.sub(plain, _NO_DENIAL.sub(lambda found: found[1] or " ", spelled))
    return Wording(marks_in(spelled), frozenset(terms(affirmed)), frozenset(denied))
