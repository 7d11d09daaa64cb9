import io

import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from pipelines.readers.text import clean
from tests.pipelines.readers.reading import drafts, pairs, texts

STYLES = getSampleStyleSheet()


def laid_out(*story):
    def furniture(canvas, _):
        canvas.drawString(72, 810, "Oatwren Home handbook")
        canvas.drawString(280, 30, f"Page {canvas.getPageNumber()}")

    file = io.BytesIO()
    SimpleDocTemplate(file).build(list(story), onFirstPage=furniture, onLaterPages=furniture)
    return file.getvalue()


def drawn(*pages, font="Helvetica", turned=False):
    file = io.BytesIO()
    canvas = Canvas(file)
    for page in pages:
        canvas.setFont(font, 11)
        if turned:
            canvas.translate(800, 0)
            canvas.rotate(90)
        for x, y, text in page:
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def test_text_runs_on_across_lines_and_pages_without_the_furniture():
    sentence = "Unused goods can be returned within fourteen days of their delivery to you. "
    found = drafts("a.pdf", laid_out(Paragraph("Returns", STYLES["h1"]), Paragraph(sentence * 120)))

    assert {draft.title for draft in found} == {"Returns"}
    assert " ".join(draft.text for draft in found) == (sentence * 120).strip()
    assert (found[0].location, found[-1].location) == ("page 1", "page 2")


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_its_column_names_on_later_pages(repeated):
    rows = [[f"Town {n}", f"${n}.50" if n % 7 else "", str(n % 5 + 1)] for n in range(1, 90)]
    found = drafts("a.pdf", laid_out(Table([["Town", "Express fee", "Days"], *rows], repeatRows=repeated)))

    assert [draft.text for draft in found] == [
        f"Town: {town}\n" + (f"Express fee: {fee}\n" if fee else "") + f"Days: {days}"
        for town, fee, days in rows
    ]
    assert found[-1].location == "page 3"


@pytest.mark.parametrize("alignment", ["TOP", "MIDDLE", "BOTTOM"])
def test_cells_may_wrap(alignment):
    rows = [
        ("Can I change my delivery address after paying?", "Yes, until it is packed."),
        ("Do you wrap?", "We wrap any item for two dollars, and add a card with your own message on it."),
    ]
    cells = [[Paragraph(text) for text in row] for row in [("Question", "Answer"), *rows]]
    table = Table(cells, [110, 170], style=[("VALIGN", (0, 0), (-1, -1), alignment)])

    assert pairs("a.pdf", laid_out(table)) == rows


@pytest.mark.parametrize("turned", [False, True])
def test_columns_are_read_down_even_when_drawn_across(turned):
    left = [
        "Orders that are paid before four",
        "leave our warehouse on the same",
        "day and arrive within the week.",
    ]
    right = [
        "Returns are accepted for a month",
        "provided that the goods are still",
        "unused and in their own boxes.",
    ]
    page = [
        (x, 700 - 14 * n, line)
        for n, row in enumerate(zip(left, right, strict=True))
        for x, line in zip((72, 300), row, strict=True)
    ]

    assert texts("a.pdf", drawn(page, turned=turned)) == [" ".join(left) + "\n\n" + " ".join(right)]


def test_pages_that_differ_only_in_a_number_are_all_kept():
    pages = [
        [(72, 780, f"Zone {n} costs {n + 5} dollars."), (72, 700, f"It takes {n} days.")] for n in (1, 2, 3)
    ]

    assert texts("a.pdf", drawn(*pages))[2] == "Zone 3 costs 8 dollars.\n\nIt takes 3 days."


def test_chinese_lines_join_without_a_space():
    registerFont(UnicodeCIDFont("STSong-Light"))
    lines = ["自签收之日起七天内，商品未经使用且包装完好的，可以申", "请无理由退货。"]
    page = [(72, 700 - 15 * n, line) for n, line in enumerate(lines)]

    assert texts("a.pdf", drawn(page, font="STSong-Light")) == ["".join(lines)]


def test_only_a_hyphen_that_breaks_a_word_is_dropped():
    lines = [
        "Items that were bought in the sale are non-",
        "refundable, and so is any interna-",
        "tional order.",
    ]
    page = [(72, 700 - 14 * n, line) for n, line in enumerate(lines)]

    assert "non-refundable, and so is any international order." in texts("a.pdf", drawn(page))[0]


def test_ligatures_and_radicals_become_what_a_person_types():
    assert clean("o\ufb03ce \u2f08\u2f2f \u2ed3\u2ed4 ７５℃ 貨") == "office 人工 长门 ７５℃ 貨"
