"""Bytes to text, and text without the debris of the programs that saved it."""

import re
import unicodedata
from collections.abc import Iterable

import chardet

from pipelines.readers.blocks import UnreadableError

CJK = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
LIST_MARKER = r"(?:[-*+•·▪●○■□◆◦–]\s|[•▪●■◆]|\d{1,3}[.)]\s|\d{1,3}[、．）]|[(（]\w{1,3}[)）]|[a-z][.)]\s)"

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c\u2028\u2029]")
_ODD_SPACE = re.compile("[\xa0\u2000-\u200a\u202f]")
_IS_CJK = re.compile(f"[{CJK}]").match
_ENDS_A_SENTENCE = re.compile(r"[.!?:;。！？：；…][\"'”’)）]*$").search
_STARTS_A_LINE = re.compile(rf"{LIST_MARKER}|[^\s:：，。,]{{1,12}}(?:：|: )|[A-Z]\w*(?: \w+){{1,2}}: ").match
# PDFs, and text copied from them, hold ligatures, and radicals in place of the characters that they resemble.
_LOOK_ALIKE = re.compile("[\u2e80-\u2fd5\ufb00-\ufb06\u2010\u2011\U0001d400-\U0001d7ff]")
_TYPED_AS = dict(
    zip(
        "⺁⺇⺎⺒⺜⺝⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻬⻮⻰⻱⼾\u2010\u2011",
        "厂几兀巳日月民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾齐齿龙龜户--",
        strict=True,
    )
)


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True)["encoding"]
    try:
        if encoding:
            return _LINE_END.sub("\n", data.decode(encoding)).removeprefix("\ufeff")
    except UnicodeError:
        pass
    raise UnreadableError("is not text in any known encoding. Save it again as UTF-8.")


def clean(text: str) -> str:
    """Drop what cannot be seen. Full-width forms and Traditional characters stay as written."""
    if not text.isprintable():
        text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", _LINE_END.sub("\n", text)))
    if not text.isascii():
        text = unicodedata.normalize("NFC", _LOOK_ALIKE.sub(_as_typed, text))
    return text.strip()


def _as_typed(match: re.Match[str]) -> str:
    return _TYPED_AS.get(match[0]) or unicodedata.normalize("NFKC", match[0])


def one_line(text: str) -> str:
    return " ".join(clean(text).split())


def join_wrapped(lines: Iterable[str]) -> str:
    """Join the pieces of one line: Chinese takes no space at the break."""
    parts: list[str] = []
    for line in filter(None, lines):
        if parts and not (_IS_CJK(parts[-1][-1]) or _IS_CJK(line[0])):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def unwrap(text: str) -> str:
    """Undo line breaks that only keep lines short. Those of a list or an address stay."""
    if "\n" not in text:
        return text
    lines = [line.strip() for line in text.split("\n")]
    widths = [len(line.encode("gb18030", "replace")) for line in lines]  # a wide character counts as two
    full = max(40, 0.75 * max(widths))
    groups = [[lines[0]]]
    for before, width, line in zip(lines, widths, lines[1:], strict=False):
        runs_on = width >= full or (width >= 30 and line[:1].islower())
        if runs_on and not ends_a_sentence(before) and not starts_a_line(line) and "\t" not in line:
            groups[-1].append(line)
        else:
            groups.append([line])
    return "\n".join(map(join_wrapped, groups))


def ends_a_sentence(line: str) -> bool:
    return _ENDS_A_SENTENCE(line[-8:]) is not None


def starts_a_line(line: str) -> bool:
    """Whether this opens a list item or a "label: value" line."""
    return _STARTS_A_LINE(line) is not None


def with_links(text: str, addresses: Iterable[str]) -> str:
    """Keep the targets of links, after the text so that its sentences stay whole."""
    hidden = [url for url in addresses if url.startswith(("http://", "https://")) and url not in text]
    return " ".join([text, *dict.fromkeys(hidden)]) if text else ""


def without_fence(text: str) -> str:
    """Data copied from a chat or a README often keeps the code fence around it."""
    if text.startswith("```") and (inner := text.rstrip()).endswith("\n```"):
        return inner[:-3].partition("\n")[2]
    return text
