from hypothesis import given
from hypothesis import strategies as st

from pipelines.readers.blocks import Paragraph
from pipelines.readers.chunks import Chunking, chunks, sentences
from tests.pipelines.readers.reading import drafts

prose = st.text("ab 1.,!\n退货。，？”", min_size=1, max_size=300).map(str.strip).filter(bool)


def cut(paragraphs, size, overlap=0):
    return [piece.text for piece in chunks(map(Paragraph, paragraphs), Chunking(size, overlap))]


def squeezed(parts):
    return "".join("".join(parts).split())


@given(st.lists(prose, max_size=5), st.integers(1, 120))
def test_passages_hold_the_size_and_add_up_to_the_text(paragraphs, size):
    pieces = cut(paragraphs, size)

    assert all(0 < len(piece) <= size for piece in pieces)
    assert squeezed(pieces) == squeezed(paragraphs)


@given(st.lists(prose, max_size=5), st.integers(2, 120), st.data())
def test_an_overlap_holds_both_limits(paragraphs, size, data):
    overlap = data.draw(st.integers(1, size - 1))
    pieces = cut(paragraphs, size, overlap)

    assert all(0 < len(piece) <= size for piece in pieces)
    assert 0 <= len(squeezed(pieces)) - len(squeezed(paragraphs)) <= overlap * max(len(pieces) - 1, 0)


@given(st.lists(st.integers(1, 30), min_size=1, max_size=20))
def test_a_sentence_that_fits_is_never_cut(lengths):
    assert all(piece.endswith("。") for piece in cut(["".join("字" * n + "。" for n in lengths)], 31))


def test_a_paragraph_that_fits_stays_whole():
    assert cut(["One. Two.", "Three. Four."], 18) == ["One. Two.", "Three. Four."]


def test_the_overlap_is_whole_sentences():
    assert cut(["第一句话。第二句话。第三句话。"], 10, 5) == ["第一句话。第二句话。", "第二句话。第三句话。"]


def test_prices_and_abbreviations_end_no_sentence():
    assert list(sentences("It is $1.50, e.g. by post. Yes.")) == ["It is $1.50, e.g. by post. ", "Yes."]


@given(st.integers(1, 200))
def test_an_overlong_row_holds_the_size(size):
    table = "Model,Notes,Price\nK15," + "It boils fast. " * 20 + ",$9\n"

    assert all(len(draft.text) <= size for draft in drafts("a.csv", table, size=size))


def test_each_piece_of_an_overlong_row_names_its_row_and_column():
    table = "Model,Notes,Price\nK15," + "It boils fast. " * 20 + ",$9\n"

    pieces = [draft.text for draft in drafts("a.csv", table, size=100)]
    assert all(piece.startswith("Model: K15\nNotes: ") for piece in pieces[:-1])
    assert pieces[-1].endswith("Price: $9")
