import itertools
import random

import pytest

from pipelines.index.catalog import Catalog
from pipelines.product import Product
from pipelines.reply import Outcome

MODELS = list(itertools.product("XKST", range(100, 225), ("", " Pro", " Max", " Mini")))


def look_alikes(noun):
    return [
        Product(id=f"{series}{number}{variant}", title=f"{noun} {series}-{number}{variant}", price="¥99")
        for series, number, variant in MODELS
    ]


@pytest.mark.parametrize(
    ("noun", "questions"),
    [
        ("Aurora electric kettle", ["How much is the {} kettle?", "is the {} in stock", "{} price"]),
        ("极光 电热水壶", ["{}多少钱", "{}水壶还有货吗", "极光{}怎么卖？"]),
    ],
)
def test_the_exact_model_is_found_among_2000_near_identical_titles(noun, questions):
    products, rng = look_alikes(noun), random.Random(0)
    catalog = Catalog(products)
    assert len(products) == 2000

    for series, number, variant in rng.sample(MODELS, 150):
        typed = rng.choice([f"{series}{number}", f"{series.lower()}{number}", f"{series}-{number}"]) + variant
        match = catalog.match(rng.choice(questions).format(typed), 3)

        assert [product.id for product in match.products] == [f"{series}{number}{variant}"]
        assert match.confidence > 0.5


async def test_a_product_is_answered_as_a_card_and_a_missing_or_unsold_one_is_not(asker):
    ask = await asker(
        products=[
            Product(id="1", title="Kettle X200", sku="KT-0200", price="¥129", stock=4),
            Product(id="2", title="Kettle X300", price="¥199", on_sale=False),
        ]
    )

    for question in ("How much is the X200?", "Do you have KT0200?"):
        reply = await ask(question)
        assert ([p.id for p in reply.products], reply.text) == (
            ["1"],
            "Kettle X200 · ¥129 · in stock (4 left)",
        )
    for question in ("How much is the X300 kettle?", "How much is the X400 kettle?"):
        reply = await ask(question)
        assert reply.outcome != Outcome.ANSWER and "199" not in reply.text
