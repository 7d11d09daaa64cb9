"""Resolving a follow-up from the earlier turns, with no chat model.

Putting words into a question that did not need them gets a wrong answer, so that is done only where
the question cannot stand alone. Otherwise the earlier turns are context, which only breaks near ties.
"""

import re
from collections.abc import Sequence

from pipelines.index.text import fold, spelled_out
from pipelines.judging.marks import VARIANT_WORDS, marks_in, with_digits
from pipelines.small_talk import small_talk_of
from pipelines.topic import ABOUT_BUYING, COLOUR, topic_of
from pipelines.turn import Said

_CONTEXT_CHARACTERS = 400
_TURNS_BACK = 3
_LONGEST_FOLLOW_UP = 80
_LONGEST_SUBJECT = 60

_WHAT_ABOUT = re.compile(
    r"(?:(?:ok|so|and),? )*(?:what about|how about|and)(?: (?:for|in|with|over|after))? "
    r"(?:the )?(?P<english>.+?)(?: ones?)?\W*"
    r"|(?:那么?|如果|要是)*(?P<chinese>.+?)(?:的话|[的版款])*呢\W*"
)
_PRONOUN = re.compile(
    r"\b(?:it|they|them|(?:this|that)(?: one)?|these|those)\b(?!.* to [a-z])|(?<!其)它们?|[这那][个款](?!价)"
)
_VARIANT = re.compile(rf"(?<![a-z])(?:{VARIANT_WORDS})(?![a-z])")
_ASKS = re.compile(r"\b(?:how|what|when|where|which|why)\b|[?？吗呢]|多[少久长]|几天|怎么|什么|哪")
_LEAD_IN = re.compile(r"^(?:(?:and|so|then|ok),? |那么?(?![个款]))+")


def resolve(question: str, history: Sequence[Said]) -> tuple[str, str]:
    """The question to search with, and its context."""
    asked = [said.content for said in history if said.role == "user" and not small_talk_of(said.content)]
    if not asked or small_talk_of(question):
        return question, ""
    earlier = ""
    for text in asked[-_TURNS_BACK:]:
        earlier = _completed(text, earlier)
    told = [said.content for said in history if said.role == "assistant"]
    context = "\n".join([*asked[:-3:-1], *told[-1:]])[:_CONTEXT_CHARACTERS]
    return _completed(question, earlier), context.encode(errors="replace").decode()


def _completed(question: str, earlier: str) -> str:
    if not earlier or len(question) > _LONGEST_FOLLOW_UP or len(earlier) > _CONTEXT_CHARACTERS:
        return question
    now, before = (with_digits(spelled_out(fold(text))).strip() for text in (question, earlier))
    if (elliptic := _WHAT_ABOUT.fullmatch(now)) and (
        swapped := _swapped(before, elliptic[elliptic.lastgroup or 0])
    ):
        return swapped
    now = _LEAD_IN.sub("", now)
    subject = topic_of(ABOUT_BUYING.sub(" ", before))
    if len(topic_of(ABOUT_BUYING.sub(" ", now))) >= 2 or marks_in(now):
        # It has a topic of its own, so only a product that "it" stands for is carried over.
        models = [mark.written for mark in marks_in(before) if mark.series]
        subject = models[0] if len(models) == 1 and _PRONOUN.search(now) and not marks_in(now) else ""
    elif not (
        _ASKS.search(elliptic[elliptic.lastgroup or 0] if elliptic else now) or ABOUT_BUYING.search(now)
    ):
        subject = ""
    if COLOUR.search(now):
        subject = re.sub(f"(?:{COLOUR.pattern})色?", "", subject)
    if not subject or len(subject) > _LONGEST_SUBJECT:
        return question
    completed, count = _PRONOUN.subn(lambda _: subject, now, count=1)
    return completed if count else f"{subject} {now}"


def _swapped(before: str, detail: str) -> str:
    """The earlier question about another model, amount or colour, or nothing if `detail` is none of these."""
    if len(detail.split()) > 3 or _ASKS.search(detail):
        return ""
    old = marks_in(before)
    if new := marks_in(detail):
        kin = [mark for mark in old if (mark.series, mark.time) == (new[0].series, new[0].time)] or old
        if not kin:
            return ""
        if detail == new[0].number:
            detail = kin[0].written.replace(kin[0].number, detail, 1)
        return before.replace(kin[0].written, detail, 1)
    if _VARIANT.fullmatch(detail) and old:
        base = _VARIANT.sub("", old[0].written).strip()
        return before.replace(old[0].written, f"{base} {detail}", 1)
    if colour := COLOUR.search(f"{detail}的") if not detail.isascii() else COLOUR.search(detail):
        if topic_of(detail.replace(colour[0], "").replace("色", "")):
            return ""
        swapped, count = COLOUR.subn(colour[0], before)
        return swapped if count else f"{colour[0]}{' ' if detail.isascii() else '色'}{before}"
    return ""
