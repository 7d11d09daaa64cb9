import random

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from evaluation.case_files import WrittenCase, as_yaml, read_cases
from evaluation.comparison import compare
from evaluation.gaps import clusters, masked
from evaluation.judge import UnreadableVerdictError, grades_in
from evaluation.metrics import Score, auroc, ranking_values
from pipelines.errors import ReplydeskError

DOCUMENTS = st.sampled_from("abcdefghijklmn")
LINE = st.text(st.characters(categories=["L", "N", "P"]), min_size=1, max_size=20)


@given(
    st.lists(DOCUMENTS, unique=True, min_size=1, max_size=10),
    st.dictionaries(DOCUMENTS, st.integers(1, 3), min_size=1),
)
def test_the_metrics_agree_with_trec_eval(ranking, gains):
    names = {"hit@1": "P_1", "ndcg@10": "ndcg_cut_10", "recall@10": "recall_10", "mrr@10": "recip_rank"}
    evaluator = pytrec_eval.RelevanceEvaluator({"q": gains}, set(names.values()))

    theirs = evaluator.evaluate({"q": {key: -float(rank) for rank, key in enumerate(ranking)}})["q"]

    assert ranking_values(ranking, gains) == pytest.approx(
        {ours: theirs[name] for ours, name in names.items()}
    )


def test_auroc_counts_a_tie_as_half():
    assert auroc([0.9, 0.5], [0.5, 0.1]) == 3.5 / 4


def scores(rights):
    values = ({"hit@1": right, "answered_rightly": right, "answered_wrongly": 1 - right} for right in rights)
    return [Score(key=str(n), question=f"Q{n}", answer="", values=each) for n, each in enumerate(values)]


def test_noise_seldom_fails_the_gate_and_a_real_loss_mostly_does():
    rng = random.Random(0)

    def failures(worse_by):
        chances = [rng.choice([0.05, 0.6, 0.98, 0.98]) for _ in range(200)]
        pairs = (
            [scores(float(rng.random() < c * share) for c in chances) for share in (1, 1 - worse_by)]
            for _ in range(200)
        )
        return sum(bool(compare(*pair).regressions) for pair in pairs) / 200

    assert failures(0) < 0.05 and failures(0.2) > 0.9


def test_a_few_cases_fail_it_only_by_a_plain_loss():
    lost = compare(scores([1, 1, 1]), scores([0, 1, 1]))

    assert lost.regressions and [each.question for each in lost.worse] == ["Q0"]
    assert not compare(scores([1, 0, 1]), scores([0, 1, 1])).regressions
    with pytest.raises(ReplydeskError, match="no case in common"):
        compare(scores([1]), [])


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        (
            "a.csv",
            "question,history,entry,phrase,must not answer\n那红色呢,K15多少钱|129元,007,,\n天气？,,,,yes\n",
            "utf-8",
        ),
        (
            "a.CSV",
            "我的用例;;;\r\n\r\n问题;上文;期望条目;不应回答\r\n那红色呢;K15多少钱|129元;007;否\r\n天气？;;;是\r\n",
            "gbk",
        ),
        (
            "a.yaml",
            "- {question: 那红色呢, history: [K15多少钱, 129元], entry: 007}\n"
            "- question: 天气？\n  must_not_answer: yes",
            "utf-16",
        ),
    ],
)
def test_cases_read_the_same_however_they_are_saved(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))

    assert read_cases(tmp_path / name) == [
        WrittenCase(question="那红色呢", history=["K15多少钱", "129元"], entry="007"),
        WrittenCase(question="天气？", must_not_answer=True),
    ]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.csv", "question,phrase\nPostage?,$5\nReturns?,\n", "row 3: give `entry` or `phrase`"),
        ("a.csv", "question,phrase\nPostage?,$5\nPostage?,$6\n", "twice"),
        ("a.csv", "q,a\nPostage?,$5\n", "needs a header"),
        ("a.yaml", "- {question: Postage?, frase: $5}", "case 1: frase"),
    ],
)
def test_a_mistake_in_a_case_is_named(tmp_path, name, text, reason):
    (tmp_path / name).write_text(text)

    with pytest.raises(ReplydeskError, match=reason):
        read_cases(tmp_path / name)


@given(
    st.lists(
        st.builds(WrittenCase, question=LINE, entry=st.lists(LINE, min_size=1, max_size=2)),
        min_size=1,
        max_size=4,
        unique_by=lambda c: c.key,
    )
)
def test_written_cases_read_back(tmp_path_factory, cases):
    file = tmp_path_factory.getbasetemp() / "cases.yaml"
    file.write_text(as_yaml(cases), encoding="utf-8")

    assert read_cases(file) == cases


def test_a_zero_is_a_score_and_an_unreadable_verdict_is_not():
    assert dict(grades_in('So:\n```json\n{"Faithfulness": 0, "relevance": "4"}\n```')) == {
        "faithfulness": 0,
        "relevance": 4,
    }
    for reply in (
        "Great answer!",
        '{"faithfulness": 9, "relevance": 1}',
        '{"faithfulness": true, "relevance": 1}',
        "{}",
    ):
        with pytest.raises(UnreadableVerdictError):
            grades_in(reply)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("我的电话13812345678，订单202701040001到哪了", "我的电话[phone]，订单[number]到哪了"),
        ("地址：杭州市西湖区文三路138号2单元501室，能送吗", "地址：[address]，能送吗"),
        ("Call +44 7700 900123 about order #4471", "Call [phone] about order [number]"),
        (
            "Send SO-20270104 to 12 Quince Lane, or mail a.b@shop.example",
            "Send [number] to [address], or mail [email]",
        ),
        ("K15 1.5L 水壶满99包邮，7天内能退吗", "K15 1.5L 水壶满99包邮，7天内能退吗"),
    ],
)
def test_private_details_are_masked_and_a_products_are_not(text, left):
    assert masked(text) == left


def test_questions_group_by_their_words_when_there_are_no_vectors():
    questions = ["gift wrap price", "可以开发票吗", "gift wrap", "怎么开发票"]

    assert sorted(map(sorted, clusters(questions, None))) == [[0, 2], [1, 3]]
