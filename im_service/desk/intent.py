"""Whether a message asks for a person. A keyword counts unless it is negated or part of another word."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pipelines.index.text import fold

DEFAULT_KEYWORDS = (
    *("人工", "转人工", "人工客服", "真人", "客服人工", "转客服", "真人客服"),
    *("human", "agent", "person", "operator", "representative", "someone", "somebody"),
    *("real person", "live agent", "human agent", "live person"),
)

_CLAUSE_END = re.compile(r"[,.!?;:\n。、~…]+|\bbut\b|但是|不过")
_NEGATED = re.compile(
    r"(?:(?<!要)不要|(?<!用)不用|(?<!需)不需要?|不想要?|不必|无需|没必要|(?<![特分区级个识])别)"
    r"(?:再|帮我|给我|你)*(?:转接?到?|找|叫|接|换|联系)?\s*$"
    r"|(?:\b(?:do|does|did) ?n[o']?t (?:want|need|wish|transfer|connect|put|send)|\bno need|\brather not"
    r"|\bnot (?:asking|looking) for|\bwithout)\b(?: \w+){0,7} $|\b(?:no|not an?) $"
)

# These name a person, but just as often begin a thing: 人工智能, 真人秀, "human hair", "cleaning agent".
_CHINESE_NOUNS = ("人工", "真人")
_CHINESE_REQUEST = re.compile(r"(?:转|转接|转到|找|接|叫|换|联系|我要)个?$")
_CHINESE_COMPOUND = re.compile(r"智能|智障|费|成本|合成|安装|秀|实拍|模特|发|图")
_CHINESE_AFTER = re.compile(
    r"$|\W|人工|真人|客服|服务|[坐座]席|在|有吗|[呢吗么嘛吧啊呀哦啦]|来|快|谢"
    r"|处理|回复|回答|解决|解答|介入|接|帮"
    r"|电话|怎么|咨询"
)
_ENGLISH_NOUNS = ("human", "agent", "person", "operator", "representative", "someone", "somebody")
_ARTICLE = r"(?:(?:an?|the|your|some|real|live|actual|human|support|customer|service|care) )*"
_ENGLISH_CONTACT = re.compile(
    r"\b(?:(?:talk|speak|chat)(?:ing)? (?:to|with)"
    r"|(?:connect|transfer|switch|put)(?: me)?(?: through)? (?:to|with))"
    rf" {_ARTICLE}$"
)
_ENGLISH_WISH = re.compile(
    rf"(?:^(?:please )?|\b(?:want|need|like|get|get me|give me|reach|contact) ){_ARTICLE}$"
)
_ENGLISH_AFTER = re.compile(
    r"(?: (?:being|agent|support|help|please|pls|now|here|asap))*$| to (?:help|talk|speak)\b"
)


def wants_person(text: str, keywords: Iterable[str] | None = None) -> bool:
    patterns = _patterns(DEFAULT_KEYWORDS if keywords is None else tuple(keywords))
    folded = fold(text)
    present = [(keyword, pattern) for keyword, pattern in patterns if keyword in folded]
    return bool(present) and any(
        # A few words on either side decide, which keeps a long message cheap.
        _is_request(keyword, clause[max(0, found.start() - 80) : found.start()], clause[found.end() :][:40])
        for clause in (" ".join(part.split()) for part in _CLAUSE_END.split(folded))
        for keyword, pattern in present
        for found in pattern.finditer(clause)
    )


@lru_cache(maxsize=256)
def _patterns(keywords: tuple[str, ...]) -> list[tuple[str, re.Pattern[str]]]:
    folded = [keyword for each in keywords if (keyword := fold(each).strip())]
    return [
        (
            keyword,
            re.compile(
                rf"(?<![a-z]){re.escape(keyword)}(?![a-z])" if keyword.isascii() else re.escape(keyword)
            ),
        )
        for keyword in folded
    ]


def _is_request(keyword: str, before: str, after: str) -> bool:
    if _NEGATED.search(before):
        return False
    if keyword in _ENGLISH_NOUNS:
        return bool(
            _ENGLISH_CONTACT.search(before) or (_ENGLISH_WISH.search(before) and _ENGLISH_AFTER.match(after))
        )
    if keyword in _CHINESE_NOUNS and not _CHINESE_REQUEST.search(before):
        return bool(_CHINESE_AFTER.match(after))
    return not (keyword.endswith(_CHINESE_NOUNS) and _CHINESE_COMPOUND.match(after))
