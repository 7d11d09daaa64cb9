import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.generation.requests import requests_in


@pytest.mark.parametrize(
    "marked",
    [
        "Do you ship to Canada?| Can I pay with PayPal?",
        "How long does delivery take| and what is your return policy?",
        "My lamp broke. How do I get a refund?| Also, do you sell gift cards?",
        "I want to change my address.| Also I need an invoice.",
        "1. How much is shipping?\n|2. When do you open?\n|3. Do you have gift wrap?",
        "Where is my order?| The lamp from last time broke. How do I claim the warranty?",
        "运费多少？|可以开发票吗？",
        "你好，包邮吗，|多久发货",
        "支持货到付款吗|能开发票吗",
        "我想退货，|另外发票怎么开",
        "发什么快递，|保修多久？",
    ],
)
def test_separate_requests_are_found(marked):
    found = requests_in(marked.replace("|", ""))
    pieces = marked.split("|")
    assert len(found) == len(pieces)
    assert all(request in piece for request, piece in zip(found, pieces, strict=True))


@pytest.mark.parametrize(
    "message",
    [
        "How do I return a lamp?",
        "My card has not arrived. What should I do?",
        "Where is my parcel? It has been two weeks.",
        "Where is my parcel? Can you help?",
        "Can you help me? How do I reset my password?",
        "How do I return a lamp? How long does it take?",
        "Why was I charged a fee? Is that normal?",
        "Can I pay by card? Or is it cash only?",
        "Do you ship to Canada and Mexico?",
        "What is the difference between the X200 and the X300?",
        "I ordered a lamp and I have not received it, where is it?",
        "Do you ship to Canada? Do you ship to Canada?",
        "我昨天下的单，什么时候发货？",
        "在吗？运费多少？",
        "东西坏了，怎么办？能帮我看看吗？",
        "可以退货吗？如果拆封了呢？",
        "是顺丰吗？还是圆通？",
        "不知道怎么回事，付款一直失败，怎么解决",
        "这款还有货吗",
    ],
)
def test_one_request_is_not_split(message):
    assert requests_in(message) == []


@given(
    st.lists(st.sampled_from([*"?？，。 \n吗", "also", "and how", "refund", "另外", "运费多少", "1."])).map(
        "".join
    )
)
def test_requests_are_distinct_pieces_of_the_message(message):
    found = requests_in(message)
    assert len(found) == len(set(found)) != 1
    assert all(request and request in message for request in found)
