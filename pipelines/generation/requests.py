"""Finding the separate requests in one message.

A wrong split sends the shopper an answer to something never asked, so a piece counts as a request only
if it asks something, has a topic of its own and does not lean on the piece before it.
"""

import re
from itertools import pairwise

from pipelines.topic import AUXILIARY, topic_of

_LONGEST_MESSAGE = 1000

_OPENING = (
    r"(?:how|what|when|where|which|why|who)\b"
    rf"|{AUXILIARY}(?:n't)? (?:i|you|we|they|it|there|the|my|your|this|that|these|a|an)\b"
)
_ALSO = r"also|additionally|besides|by the way|btw|secondly|one more thing|another question"
_ALSO_IN_CHINESE = r"另外|此外|顺便|对了|还想问一?下?|再问一?下|还有(?:就是|个问题|一个问题|(?=[，, ]))"
_BOUNDARY = re.compile(
    r"(?<=[?？。！!；;\n])(?![?？。！!；;\n])|(?<=[a-z]{2}\.)\s"
    rf"|(?<=\w),? (?:and|plus) (?=(?:also,? )?(?:{_OPENING}))|(?<=\w), (?=(?:and )?also\b)"
    rf"|[，, ](?={_ALSO_IN_CHINESE})|(?<=[吗嘛])[，, ]?(?=\w\w)|(?<=[\u3400-\u9fff])[，,]",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    rf"^(?:[\s,，:：、]|\(?\d[.)、）](?!\d)|(?:and|plus|so|but|hi|hello)\b|(?P<also>(?:{_ALSO})\b|{_ALSO_IN_CHINESE}))*",
    re.IGNORECASE,
)
_ASKS = re.compile(
    rf"^(?:{_OPENING}|{AUXILIARY} .*\?)|, (?:{_OPENING})"
    r"|[吗嘛]|多少|多久|多长|几[天点个时号折]|怎[么样]|如何|什么|哪|啥|咋|是否|能否|(\w)[不没]\1",
    re.IGNORECASE,
)
_WANTS = re.compile(
    r"[?？]|\bi(?:'d| would)?(?: also)? (?:want|need|like)\b|^please\b|我还?[想要]|帮我|麻烦", re.IGNORECASE
)
_LEANS = re.compile(
    rf"\b{AUXILIARY}(?:n't)? (?:it|they|that|this|these|those)\b|\b(?:that|this|those|these|them|one|so)\W*$"
    r"|\b(?:he|she|him|its|those|such)\b|\bthis (?!year|month|week)"
    r"|^(?:or|if|otherwise|then|i mean|what if|what about|how about|why not)\b|\b(?:instead|else|either)\b"
    r"|^(?:那|还是|或者|如果|要是|不然|否则|就是|我是说|这样|是不是|是因为|难道|不是|为什么|为啥)|的话|呢\W*$",
    re.IGNORECASE,
)


def requests_in(message: str) -> list[str]:
    """The message's requests, or nothing if it holds just one."""
    if len(message) > _LONGEST_MESSAGE:
        return []
    cuts = [0, *(found.end() for found in _BOUNDARY.finditer(message.rstrip())), len(message)]
    if len(cuts) == 2:
        return []
    starts = [0]
    asked = False  # since the last start
    background: int | None = None  # where the statements since the last question began
    for start, end in pairwise(cuts):
        piece = message[start:end]
        lead_in = _LEAD_IN.match(piece)
        assert lead_in
        words = piece[lead_in.end() :]
        if (
            lead_in["also"]
            and (asked or _has_topic(message[starts[-1] : start]))
            and _is_new_topic(message[start:])
        ):
            starts.append(start)
            asked, background = False, None
        if not _ASKS.search(words):
            background = start if background is None else background
            continue
        opening = start if background is None else background
        if asked and _has_topic(words) and not _leans(message[opening:end]) and not _leans(words):
            starts.append(opening)
        asked, background = asked or _has_topic(message[starts[-1] : end]), None
    parts = [
        _tidy(message[start:end]) for start, end in zip(starts, [*starts[1:], len(message)], strict=True)
    ]
    parts = list(dict.fromkeys(parts))
    return (
        parts if len(parts) > 1 and all(_ASKS.search(part) or _WANTS.search(part) for part in parts) else []
    )


def _is_new_topic(rest: str) -> bool:
    rest = _tidy(rest)
    return bool(_ASKS.search(rest) or _WANTS.search(rest)) and _has_topic(rest) and not _leans(rest)


def _leans(text: str) -> bool:
    return bool(_LEANS.search(_tidy(text)))


def _has_topic(text: str) -> bool:
    return sum(map(str.isalpha, topic_of(_tidy(text)))) >= 2


def _tidy(text: str) -> str:
    return re.sub(r"(?:[\s,，;；]|\b(?:and|plus)\b)+$", "", _LEAD_IN.sub("", text, count=1))
