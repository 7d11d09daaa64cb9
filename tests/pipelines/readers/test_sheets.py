import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.pipelines.readers.reading import drafts, notes, pairs, refusal, texts

FAQ = [
    ["问题", "答案"],
    ["可以自提吗？", "可以，请到硚口区门店; 带上“取货码”。"],
    ["包邮吗", '满99元包邮,\n见"运费"页。'],
]
FEES = [["Town", "Fee", "Days"], ["Ashford", "3,10", "2"], ["Café Vale", "4.50", "3"], ["Dale", "", "1"]]
FEE_ROWS = ["Town: Ashford\nFee: 3,10\nDays: 2", "Town: Café Vale\nFee: 4.50\nDays: 3", "Town: Dale\nDays: 1"]


@st.composite
def saved(draw, rows, encodings):
    """The rows as some spreadsheet, or some person, would save them."""
    margin = [""] * draw(st.integers(0, 1))
    blank = draw(st.sampled_from([[], [""] * len(rows[0])]))
    titles = [[["Spring list"]], [["Spring list", *blank[1:]], blank], [["# Exported"], ["# By the till"]]]
    lines = draw(st.sampled_from([[], [blank], *titles]))[:]
    for row in rows:
        lines += [row, *[blank] * draw(st.integers(0, 1))]
    file = io.StringIO()
    csv.writer(
        file,
        delimiter=draw(st.sampled_from(",;\t|")),
        lineterminator=draw(st.sampled_from(["\n", "\r\n", "\r"])),
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    ).writerows(margin + line for line in lines)
    return file.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", *encodings])))


@given(saved([[cell.replace("\n", "") for cell in row] for row in FAQ], ["gbk"]))
def test_questions_read_the_same_however_they_are_saved(data):
    assert pairs("a.csv", data) == [(question, answer.replace("\n", "")) for question, answer in FAQ[1:]]


@given(saved(FEES, []))
def test_rows_keep_their_column_names_however_they_are_saved(data):
    assert texts("a.csv", data) == FEE_ROWS


@pytest.mark.parametrize(
    "header",
    [
        "Question,Answer",
        "Q,A",
        " QUESTION , Reply ",
        "标准问题（必填）,回复内容",
        "問題,回覆",
        "title,content",
    ],
)
def test_question_columns_are_known_by_their_usual_names(header):
    (draft,) = drafts("a.csv", f"{header}\nOpen late?,Until nine.\n")

    assert (draft.kind, draft.title, draft.text) == ("faq", "Open late?", "Until nine.")


def test_a_row_brings_its_id_similar_questions_tags_and_status():
    (draft,) = drafts(
        "a.csv",
        "编号,分类,问题,相似问1,相似问2,答案,状态\n007,配送、运费,包邮吗,免邮吗|要运费吗,邮费多少,包邮。,停用\n",
    )

    assert (draft.own_id, draft.tags, draft.enabled) == ("007", ("配送", "运费"), False)
    assert draft.similar_questions == ("免邮吗", "要运费吗", "邮费多少")


def test_similar_questions_may_have_rows_of_their_own():
    (draft,) = drafts(
        "a.csv", "question,similar,answer\nOpen late?,Hours?,Until nine.\n,When do you close?,\n"
    )

    assert draft.similar_questions == ("Hours?", "When do you close?")


def test_a_sheet_in_two_languages_gives_an_entry_for_each():
    sheet = "question_en,answer_en,question_zh,answer_zh\nOpen?,Yes.,营业吗,营业。\n"

    assert pairs("a.csv", sheet) == [("Open?", "Yes."), ("营业吗", "营业。")]


def test_questions_need_no_header():
    assert pairs("a.csv", "Open late?,Until nine.\nGift wrap?,Free.\n")[0] == ("Open late?", "Until nine.")


def test_what_is_left_out_is_said():
    sheet = "question,answer,owner\nOpen late?,Until nine.,Sales\nGift wrap?,,\n"

    assert "“owner” is left out" in notes("a.csv", sheet)
    assert "row 3 is left out" in notes("a.csv", sheet)


def test_a_row_whose_cells_would_shift_is_refused_by_number():
    assert "row 3" in refusal("a.csv", "question,answer\nOpen?,Yes.\nWrap?,Yes, for free.\n")
    assert "row 2" in refusal("a.csv", 'question,answer\nOpen?,"Yes.\nWrap?,Free.\n')


def test_a_second_table_has_its_own_header():
    sheet = "Town,Fee\nAshford,3\nDale,4\n\nSize,Chest,Waist\nS,90,70\nM,96,76\n"

    assert texts("a.csv", sheet)[1:3] == ["Town: Dale\nFee: 4", "Size: S\nChest: 90\nWaist: 70"]
