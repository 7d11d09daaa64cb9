import io
from datetime import date, datetime, time

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from pipelines.readers.number_formats import shown
from tests.pipelines.readers.reading import drafts, notes, pairs, refusal, texts


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("value", "code", "expected"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (6901234567892, "General", "6901234567892"),
        (6901234567892, "0.00E+00", "6901234567892"),
        (1e-5, "General", "0.00001"),
        (19.9, "0.00", "19.90"),
        (2.675, "0.00", "2.68"),
        (1234.5, '"¥"#,##0.00', "¥1,234.50"),
        (1234.5, "[$€-407] #,##0.00", "€ 1,234.50"),
        (-5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$(5.00)"),
        (0, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$-"),
        (-5, "0.0;[Red]0.0", "-5.0"),
        (-5, '0"元";[Red]0"元"', "-5元"),
        (8, '0"天"', "8天"),
        (3, '0 "days"', "3 days"),
        (8, 'General" kg"', "8 kg"),
        (0.085, "0.0%", "8.5%"),
        (501, "00000", "00501"),
        (13812345678, "000-0000-0000", "138-1234-5678"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (12500, '0.0,"k"', "12.5k"),
        (1.5, "# ?/?", "1 1/2"),
        (12, "@", "12"),
        (date(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (date(2024, 3, 4), 'yyyy"年"m"月"d"日"', "2024-03-04"),
        (date(2024, 3, 4), "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2024-03-04"),
        (datetime(2024, 3, 4, 17, 30), "d/m/yy h:mm", "2024-03-04 17:30"),
        (time(17, 30), "h:mm AM/PM", "17:30"),
        (1.5, "[h]:mm", "36:00"),
        (True, "General", "TRUE"),
    ],
)
def test_a_cell_reads_as_the_sheet_shows_it(value, code, expected):
    book = workbook(["question", "answer"], ["What is it?", value])
    book.active["B2"].number_format = code

    assert texts("a.xlsx", saved(book)) == [expected]


@given(st.decimals(-(10**9), 10**9, places=2))
def test_a_price_keeps_its_value(price):
    assert shown(repr(float(price)), "#,##0.00") == f"{price + 0:,.2f}"


@given(st.floats(-1e30, 1e30), st.text('0#?,.%;"\\[]$-<=/Ehmsyd@_ 元1', max_size=12))
def test_no_format_code_breaks_the_reading(value, code):
    assert isinstance(shown(repr(value), code), str)


def test_dates_count_from_1904_where_the_workbook_says_so():
    book = workbook(["question", "answer"], ["When?", date(2024, 3, 4)])
    book.epoch = openpyxl.utils.datetime.CALENDAR_MAC_1904

    assert texts("a.xlsx", saved(book)) == ["2024-03-04"]


def test_merged_cells_count_for_each_row_and_rows_know_their_place():
    book = workbook(["Fees"], [], ["Zone", "Town", "Fee"], ["North", "Ash", 3], [None, "Dale", 4])
    book.active.title = "Delivery"
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("A4:A5")

    last = drafts("a.xlsx", saved(book))[-1]
    assert (last.title, last.location) == ("Delivery › Fees › North", "Delivery, row 5")
    assert last.text == "Zone: North\nTown: Dale\nFee: 4"


def test_hidden_columns_and_sheets_are_left_out_and_named():
    book = workbook(["Item", "Cost", "Price"], ["Kettle", 40, 129], ["Pan", 20, 59])
    book.active.column_dimensions["B"].hidden = True
    book.create_sheet("Margins").append(["secret"])
    book["Margins"].sheet_state = "hidden"

    assert texts("a.xlsx", saved(book)) == ["Item: Kettle\nPrice: 129", "Item: Pan\nPrice: 59"]
    assert "hidden columns" in notes("a.xlsx", saved(book))
    assert "“Margins”" in notes("a.xlsx", saved(book))


def test_a_formula_that_was_never_calculated_is_refused():
    assert "cell B2" in refusal("a.xlsx", saved(workbook(["Item", "Price"], ["Kettle", "=100+29"])))


def test_word_headings_lists_and_tables_are_read_and_page_furniture_is_not():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Internal copy"
    document.add_heading("Returns", 1)
    document.add_heading("Steps", 2)
    document.add_paragraph("Open <your> order", "List Number")
    document.add_paragraph("Press Return", "List Number")
    table = document.add_table(3, 3)
    for cell, text in zip(
        table._cells, ["Zone", "Town", "Fee", "North", "Ash", "3", "", "Dale", "4"], strict=True
    ):
        cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))

    assert pairs("a.docx", saved(document)) == [
        ("Returns › Steps", "1. Open <your> order\n2. Press Return"),
        ("Returns › Steps › North", "Zone: North\nTown: Ash\nFee: 3"),
        ("Returns › Steps › North", "Zone: North\nTown: Dale\nFee: 4"),
    ]


def test_tracked_changes_count_as_accepted_and_hidden_text_stays_hidden():
    document = docx.Document()
    paragraph = f"""<w:p {nsdecls("w")}><w:r><w:t xml:space="preserve">Within </w:t></w:r>
        <w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins><w:r><w:t>14</w:t></w:r></w:ins>
        <w:r><w:rPr><w:vanish/></w:rPr><w:t>ask legal</w:t></w:r>
        <w:sdt><w:sdtContent><w:r><w:t xml:space="preserve"> days.</w:t></w:r></w:sdtContent></w:sdt></w:p>"""
    document.element.body.insert(0, parse_xml(paragraph))

    assert texts("a.docx", saved(document)) == ["Within 14 days."]
