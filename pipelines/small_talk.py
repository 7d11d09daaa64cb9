"""Greetings, thanks and goodbyes, when they are the whole message."""

import re
from typing import Literal

from pipelines.index.text import fold

SmallTalk = Literal["greeting", "thanks", "goodbye"]

_LONGEST = 60
_KINDS: dict[SmallTalk, str] = {
    "goodbye": r"(?:good ?)?bye+|see you|good night|再见|拜拜|晚安",
    "thanks": r"(?:many )?thanks?(?: you| u)?|thx|tks|cheers|ok(?:ay)?|got it|great|perfect|alright"
    r"|(?:非常|十分|太)?(?:谢谢|感谢|多谢)|谢啦|谢了|辛苦|好的|好滴|好嘞|收到|明白|知道|嗯|哦",
    "greeting": r"h+i+|h+e+y+|h+[ea]l+o+|good (?:morning|afternoon|evening|day)|greetings|how are you"
    r"|(?:is )?any(?:one|body) (?:there|here)|are you there"
    r"|[你您]们?好|(?:早上|上午|中午|下午|晚上)好|早安?|嗨|哈[喽啰罗]|在[吗么嘛]|在不在|有人在?[吗么嘛]",
}
_PADDING = (
    r"there|team|all|sir|madam|again|so much|very much|a lot|for (?:your|the) help|that helps"
    r"|亲|客服|请问|老板|[你您]的帮助|[你您啊呀啦了哈呢]"
)
_PIECE = re.compile("|".join([*(f"(?P<{kind}>{words})" for kind, words in _KINDS.items()), _PADDING]))


def small_talk_of(message: str) -> SmallTalk | None:
    if len(message) > _LONGEST:
        return None
    words = " ".join(re.findall(r"\w+", fold(message)))
    if _PIECE.sub("", words).strip():
        return None
    found = {piece.lastgroup for piece in _PIECE.finditer(words)}
    return next((kind for kind in _KINDS if kind in found), None)
