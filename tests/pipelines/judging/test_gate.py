import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.entry import Entry
from pipelines.follow_up import resolve
from pipelines.judging.differences import difference
from pipelines.reply import Outcome
from pipelines.turn import Said

SHOP = [
    Entry(id="sealed", title="没拆封能退吗", text="没拆封的商品七天内可退。"),
    Entry(id="x200", title="How do I descale the X200?", text="Boil water with citric acid."),
    Entry(
        id="track",
        title="Where is my parcel?",
        text="Follow the link in your email.",
        similar_questions=("How can I track my order?", "Has my package been shipped?", "tracking number"),
    ),
    Entry(id="invoice", title="可以开发票吗", text="可以，在订单页申请电子发票。"),
    Entry(id="postage", title="运费怎么算", text="满 99 元包邮。"),
    Entry(
        id="warranty",
        kind="passage",
        title="Repairs > Warranty",
        text="Every kettle has a warranty of two years from the day of delivery.",
        source="repairs.md",
    ),
]
WORDS = st.lists(
    st.sampled_from(
        ["not", "没", "拆封", "X200", "3", "days", "三天", "un", "opened", "Pro", "-", " ", "那", "呢"]
    )
).map("".join)


@pytest.mark.parametrize(
    ("question", "title", "kind"),
    [
        ("拆封了能退吗", "没拆封能退吗", "negation"),
        ("Can I return an opened item?", "Can I return an unopened item?", "negation"),
        ("How do I descale the X300?", "How do I descale the X200?", "model code"),
        ("X200 Pro 怎么除垢", "X200怎么除垢", "model code"),
        ("Can I return it after 30 days?", "Can I return it after 7 days?", "number"),
        ("能分十二期吗", "能分6期吗", "number"),
        ("七天内能退吗", "7天内能退吗", None),
        ("能不能开发票", "能开发票吗", None),
        ("how to descale x-200", "How do I descale the X200?", None),
        ("Why has my order not shipped?", "When do you ship?", None),
        ("I bought 2 kettles, how do I return them?", "How do I return an item?", None),
    ],
)
def test_a_detail_that_embeddings_miss(question, title, kind):
    assert difference(question, Entry(id="1", title=title, text="")) == kind


@given(WORDS | st.text())
def test_no_question_differs_from_itself(text):
    assert difference(text, Entry(id="1", title=text, text="")) is None


async def test_paraphrases_are_answered_with_the_entrys_own_text_and_its_source(asker):
    ask = await asker(SHOP)

    tracked, invoiced = await ask("I want to track my package"), await ask("能不能开发票啊")
    covered = await ask("How long is the warranty on a kettle?")

    assert (tracked.text, invoiced.text) == (SHOP[2].text, SHOP[3].text)
    assert [(citation.id, citation.source) for citation in covered.citations] == [("warranty", "repairs.md")]


@pytest.mark.parametrize("question", ["拆封了能退吗", "How do I descale the X300?"])
async def test_an_entry_that_differs_is_never_the_answer_at_any_threshold(asker, question):
    reply = await (await asker(SHOP[:2], answer_gate={"threshold": 0.2}))(question)

    assert reply.outcome != Outcome.ANSWER and not reply.citations


@pytest.mark.parametrize("size", [0, 1, len(SHOP)])
async def test_an_off_topic_question_gets_the_offer_of_a_person_in_its_language(asker, size):
    ask = await asker(SHOP[:size])

    english, chinese = await ask("Who won the football last night?"), await ask("明天北京天气怎么样")

    assert english.outcome == chinese.outcome == Outcome.NO_ANSWER
    assert "talk to a person" in english.text and "转人工" in chinese.text


async def test_a_doubtful_match_is_offered_and_choosing_it_answers(asker):
    ask = await asker(SHOP, answer_gate={"threshold": 1})

    doubtful = await ask("I want to track my package")

    assert doubtful.outcome == Outcome.CLARIFY and 1 <= len(doubtful.suggestions) <= 3
    assert (await ask(doubtful.suggestions[0].title)).text == SHOP[2].text


async def test_small_talk_gets_a_polite_word_and_no_entry(asker):
    ask = await asker(SHOP)

    replies = [await ask(words) for words in ("你好", "thanks!")]

    assert [(r.outcome, r.citations, r.text[:2]) for r in replies] == [
        ("answer", (), "您好"),
        ("answer", (), "Yo"),
    ]


async def test_a_tenants_synonyms_find_the_entry(asker):
    ask = await asker(SHOP, dense=False, keyword={"synonyms": [["运费", "邮资"]]})

    assert (await ask("邮资怎么算")).text == "满 99 元包邮。"


async def test_similar_questions_teach_what_no_model_knows(asker):
    jargon = ("my zorb is blinking", "zorb blinks red", "why does the zorb flash")
    entries = [
        Entry(id="battery", title="Charging", text="Charge it.", similar_questions=jargon),
        Entry(id="lamp", title="The lamp flickers", text="Tighten it.", similar_questions=("light blinks",)),
    ]

    assert (await (await asker(entries))("zorb keeps blinking")).text == "Charge it."


@pytest.mark.parametrize(
    ("earlier", "question", "holds"),
    [
        ("白色的K15水壶多少钱", "那红色的呢?", ["红色", "k15"]),
        ("Can I get a refund?", "and how long does that take?", ["refund", "how long"]),
        ("Is the X200 in stock?", "what about the X300?", ["x300", "in stock"]),
    ],
)
def test_a_follow_up_takes_its_subject_from_the_history(earlier, question, holds):
    query, _ = resolve(question, [Said("user", earlier), Said("assistant", "…")])

    assert all(part in query for part in holds), query


@given(WORDS, WORDS)
def test_resolving_never_loses_the_question(earlier, question):
    query, _ = resolve(question, [Said("user", earlier)])

    assert query.strip() or not question.strip()
