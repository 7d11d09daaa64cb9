"""The reply when no chat model words it: the shop's own text, or one of our few sentences."""

from dataclasses import replace

from pipelines.entry import Entry
from pipelines.hits import Verdict
from pipelines.language import Language
from pipelines.product import Product
from pipelines.reply import Citation, Outcome, Reply
from pipelines.tools import TAG, ToolCall, ToolResult, call_from, is_answered_by
from pipelines.turn import Turn

_WORDS: dict[str, dict[Language, str]] = {
    "greeting": {"zh": "您好！请问有什么可以帮您？", "en": "Hello! How can I help you?"},
    "thanks": {
        "zh": "不客气！还有其他问题可以随时问我。",
        "en": "You're welcome! Just ask if there is anything else.",
    },
    "goodbye": {"zh": "再见，祝您生活愉快！", "en": "Goodbye, and have a good day!"},
    "clarify": {"zh": "您是想问这些吗？", "en": "Did you mean one of these?"},
    "or_a_person": {
        "zh": "如果都不是，可以回复“转人工”联系人工客服。",
        "en": 'If not, reply "talk to a person" and I will get someone for you.',
    },
    "no_answer": {
        "zh": "抱歉，我没有找到这个问题的答案。您可以换个说法，或回复“转人工”联系人工客服。",
        "en": "Sorry, I don't have an answer to that. You can put it another way, or reply "
        '"talk to a person" and I will get someone for you.',
    },
    "looking_up": {"zh": "正在为您查询，请稍候…", "en": "Let me look that up for you…"},
    "in_stock": {"zh": "有货（库存 {}）", "en": "in stock ({} left)"},
    "sold_out": {"zh": "暂时缺货", "en": "out of stock"},
}


def citation_of(found: Entry | Product | ToolResult) -> Citation:
    if isinstance(found, ToolResult):
        return Citation(TAG + found.call.name, found.call.name, "tools")
    if isinstance(found, Product):
        return Citation(found.id, found.title, "products")
    return Citation(found.id, found.title or found.source, found.source, found.location)


def product_line(product: Product, language: Language) -> str:
    facts = [product.title, product.price]
    if product.stock is not None:
        facts.append(_WORDS["in_stock" if product.stock > 0 else "sold_out"][language].format(product.stock))
    details = [f"{name}: {value}" for name, value in product.attributes.items() if value not in product.title]
    return " · ".join(fact for fact in [*facts, *details] if fact)


def looking_up(turn: Turn, verdict: Verdict, calls: tuple[ToolCall, ...]) -> Reply:
    text = _WORDS["looking_up"][turn.language]
    return Reply(
        outcome=Outcome.TOOL_CALL, text=text, confidence=verdict.confidence, hits=verdict.hits, calls=calls
    )


def verbatim_reply(turn: Turn, verdict: Verdict) -> Reply:
    def say(phrase: str) -> str:
        return _WORDS[phrase][turn.language]

    def reply(outcome: Outcome, text: str) -> Reply:
        return Reply(outcome=outcome, text=text, confidence=verdict.confidence, hits=verdict.hits)

    entry = verdict.hits[0].entry if verdict.decision == "answer" and not verdict.products else None
    # One request of several gets only what was looked up for it.
    if results := [
        r for r in turn.results if not turn.is_part or (entry and is_answered_by(entry, r.call.name))
    ]:
        citations = tuple(dict.fromkeys(map(citation_of, results)))
        return replace(reply(Outcome.ANSWER, "\n\n".join(each.text for each in results)), citations=citations)
    if verdict.products:
        text = "\n".join(product_line(product, turn.language) for product in verdict.products)
        citations = tuple(map(citation_of, verdict.products))
        return replace(reply(Outcome.ANSWER, text), citations=citations, products=verdict.products)
    if entry:
        for tool in turn.sources.tools:
            if is_answered_by(entry, tool.name) and (call := call_from(turn.question, tool)):
                return looking_up(turn, verdict, (call,))
        return replace(reply(Outcome.ANSWER, entry.text or entry.title), citations=(citation_of(entry),))
    if turn.small_talk:
        return reply(Outcome.ANSWER, say(turn.small_talk))
    if verdict.decision == "clarify":
        suggestions = tuple(map(citation_of, verdict.suggestions))
        lines = [say("clarify"), *(f"• {suggestion.title}" for suggestion in suggestions), say("or_a_person")]
        return replace(reply(Outcome.CLARIFY, "\n".join(lines)), suggestions=suggestions)
    return reply(Outcome.NO_ANSWER, say("no_answer"))
