import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.generation.figures import Figures

CONTEXT = """Return within 30 days. The warranty lasts two years. Free from $1,200.00.
Delivery in 3-5 working days.
Express fee | 12.88. 七天无理由退货，满９９元包邮，会员八五折。
See https://shop.example/returns or write to help@shop.example."""


@pytest.mark.parametrize(
    "sentence",
    [
        "You have thirty days, a 30-day window.",
        "The warranty lasts 2 years.",
        "保修两年，7天内可退。",
        "Shipping is free from 1200 dollars.",
        "Express costs $12.88 and takes 3 to 5 days.",
        "满¥99包邮，会员8.5折，请稍等一下，十分感谢。",
        "One of our team will help, see shop.example or https://shop.example/returns.",
        "Write to help@shop.example.",
    ],
)
def test_figures_of_the_context_pass_in_any_spelling(sentence):
    assert Figures(CONTEXT).absent_from(sentence) == []


@pytest.mark.parametrize(
    ("sentence", "absent"),
    [
        ("You have 60 days.", "60 days"),
        ("It costs $30.", "$30"),
        ("It costs $99.", "$99"),
        ("The warranty lasts one year.", "one year"),
        ("The warranty lasts two months.", "two months"),
        ("The fee is 12.8.", "12.8"),
        ("十五天内可退。", "十五天"),
        ("满一百九十九元包邮。", "一百九十九元"),
        ("赠送六件。", "六"),
        ("Pay at https://shop.example.evil.test/pay", "https://shop.example.evil.test/pay"),
    ],
)
def test_other_figures_are_found(sentence, absent):
    assert Figures(CONTEXT).absent_from(sentence) == [absent]


@given(
    st.lists(st.sampled_from([*"019.,$% 一两十万点折天元", "one", "hundred", "days", "www.a"])).map("".join)
)
def test_a_text_supports_itself(text):
    assert Figures(text).absent_from(text) == []
