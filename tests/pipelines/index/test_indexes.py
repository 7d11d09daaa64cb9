import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.entry import Entry
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.index.pieces import estimated_tokens, excerpt, pieces_of
from pipelines.index.text import terms
from pipelines.index.vectors import VectorIndex

PROSE = st.text("ab .!\n退货。X2-", max_size=600)


def found(index, query):
    return [entry.id for entry, _ in index.search_keywords(index.weights(query), 5)]


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("RETURNS", "returned"),
        ("Ｘ２００", "x200"),
        ("退貨運費", "退货运费"),
        ("X-200", "x200"),
        ("X200", "x 200"),
        ("KX_2.5", "kx2.5"),
        ("1,299", "1299"),
    ],
)
def test_keywords_are_blind_to_spelling(written, typed):
    index = KnowledgeIndex(None)
    index.apply(entries=[Entry(id="it", title=written, text=""), Entry(id="no", title="X300 发票", text="")])

    assert found(index, typed)[0] == "it"


def test_a_replaced_or_removed_entry_is_not_found_by_its_old_words():
    index = KnowledgeIndex(None)
    index.apply(entries=[Entry(id="1", title="kettle", text=""), Entry(id="2", title="kettle lid", text="")])

    index.apply(entries=[Entry(id="1", title="toaster", text="")], removed=["2"])

    assert (found(index, "kettle"), found(index, "toaster"), len(index)) == ([], ["1"], 1)


@given(st.text())
def test_any_text_gives_terms_that_the_index_can_hold(text):
    assert all(term.split() == [term] for term in terms(text))


@given(PROSE, st.integers(8, 80))
def test_pieces_add_up_to_the_text_and_fit(text, most):
    pieces = pieces_of(text, most)

    assert "".join(pieces) == text
    assert max(map(estimated_tokens, pieces)) <= 3 * most  # an even cut of mixed scripts is not exact


def test_an_excerpt_keeps_the_sentence_that_matters():
    text = "We open at nine. " * 40 + "Refunds take five days. " + "We close at six. " * 40

    assert "Refunds take five days." in excerpt(text, {"refund": 3.0}, 20)


@given(st.lists(st.tuples(st.sets(st.integers(0, 9)), st.sets(st.integers(0, 9))), max_size=8))
def test_the_vector_index_agrees_with_a_plain_dictionary(changes):
    index, plain, rng = VectorIndex(), {}, np.random.default_rng(0)
    query = rng.normal(size=4).astype(np.float32)
    for added, removed in changes:
        new = {str(key): rng.normal(size=(1 + key % 3, 4)).astype(np.float32) for key in added}
        index.write(new, map(str, removed))
        plain = {key: rows for key, rows in plain.items() if int(key) not in removed} | new

        best = sorted(plain, key=lambda key: -(plain[key] @ query).max())[:3]
        assert sorted(index.nearest(query, 3)) == sorted(best)
        assert all(np.array_equal(index.of(key), rows) for key, rows in plain.items())
