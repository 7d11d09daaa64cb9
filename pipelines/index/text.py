"""Text as the keyword index sees it: blind to case, width, script and the punctuation in model numbers."""

import re
import threading
import unicodedata
from functools import lru_cache
from operator import add

import opencc
import Stemmer

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002ffff"
# Japanese kana are written without spaces too.
_UNSPACED = f"{HAN}\u3040-\u30ff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"

_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD_OR_NUMBER = re.compile(rf"{_LETTER}+|\d+(?:\.\d+)?")
_COMPOUND = re.compile(r"[a-z\d]+(?:[-‐‑–_/.][a-z\d]+)*")
_CODE_PUNCTUATION = re.compile(r"[-‐‑–_/]|(?<!\d)\.|\.(?!\d)")
_SPACED_CODE = re.compile(r"(?<![a-z\d'])([a-z]{1,3}) (?=\d)")
_DIGIT = re.compile(r"\d")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CONTRACTION = re.compile(r"(?<=[a-z])'(?:s|re|ve|ll|d|m)\b")
_CONTRACTED_NOT = re.compile(
    r"\b(?:(do|does|did|is|are|was|were|has|have|had|would|could|should)n'?t|(?:ca|wo)n'?t|cannot)\b"
)

STOP_WORDS = frozenset(
    """a about am an and any are as at be been but by can could did do does for from had has have he her
    hi hello his how i if in into is it its me my of on or our please she should so some than that the
    their them then there these they this those to us was we were what when where which who will with
    would you your""".split()  # noqa: SIM905
)
_PARTICLES = re.compile("请问|你们|[吗呢啊呀吧哦嘛啦呗哈]|^亲")

_simplified = opencc.OpenCC("t2s")
_stemmer = Stemmer.Stemmer("english", maxCacheSize=0)
_stemming = threading.Lock()


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("\0", " ")
    return str(_simplified.convert(folded))


def spelled_out(folded: str) -> str:
    """Without contractions and thousands separators: "can't pay 1,000" is "not pay 1000"."""
    return _THOUSANDS.sub("", _CONTRACTION.sub("", _CONTRACTED_NOT.sub(r"\1 not", folded)))


def terms(text: str) -> list[str]:
    """Stemmed words and numbers, model codes, and Chinese as characters plus bigrams."""
    folded = spelled_out(fold(text))
    parts = _WORD_OR_NUMBER.findall(folded)
    found = [_stem(part) for part in parts if part not in STOP_WORDS]
    if _DIGIT.search(folded):
        found += _code_terms(folded, set(parts))
    if not folded.isascii():
        for run in _UNSPACED_RUN.findall(_PARTICLES.sub(" ", folded)):
            found += run
            found += map(add, run, run[1:])
    return found


def is_bigram(term: str) -> bool:
    return len(term) == 2 and _UNSPACED_RUN.match(term) is not None


def codes(folded: str) -> list[str]:
    """Words that mix letters and digits, without their punctuation: X-200, x 200 and X200 are all x200."""
    joined = _SPACED_CODE.sub(lambda match: match[0] if match[1] in _NOT_A_SERIES else match[1], folded)
    compounds = [compound for compound in _COMPOUND.findall(joined) if not compound.isalpha()]
    return [
        _CODE_PUNCTUATION.sub("", compound)
        for compound in compounds
        if _DIGIT.search(compound) and compound.islower()
    ]


_NOT_A_SERIES = STOP_WORDS | {"buy", "get", "got", "pay", "add", "all", "not", "per", "top", "up", "use"}


def parts_of(code: str) -> list[str]:
    return _WORD_OR_NUMBER.findall(code)


def _code_terms(folded: str, already: set[str]) -> list[str]:
    found: list[str] = []
    for code in codes(folded):
        parts = parts_of(code)
        found += [_stem(part) for part in parts if part not in already]
        found += map(add, parts, parts[1:])
    return found


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word))
