import json
from xml.sax.saxutils import escape

from hypothesis import given
from hypothesis import strategies as st

from tests.pipelines.readers.reading import drafts, pairs, refusal, texts


def test_a_passage_keeps_its_heading_path():
    page = "# Returns\n## Time\nWithin 14 days.\n## Cost\nFree.\n# Gifts\nWrapped."

    assert pairs("a.md", page) == [
        ("Returns › Time", "Within 14 days."),
        ("Returns › Cost", "Free."),
        ("Gifts", "Wrapped."),
    ]


def test_markdown_loses_its_marks_and_nothing_else():
    page = "**注意：**尺寸10*20*30cm, ~~$9~~ $7, send <order number> to [us](https://shop.example/help)."

    assert texts("a.md", page) == [
        "注意：尺寸10*20*30cm, ~~$9~~ $7, send <order number> to us. https://shop.example/help"
    ]


def test_typed_headings_and_questions_are_recognised():
    page = "一、退货\n七天内可退。\n\n问：包邮吗？\n答：满99元包邮。\n"

    assert pairs("a.txt", page) == [("一、退货", "七天内可退。"), ("包邮吗？", "满99元包邮。")]


def test_the_authors_script_is_kept():
    assert texts("a.txt", "退貨請於７日內申請，謝謝您的惠顧。".encode("big5")) == [
        "退貨請於７日內申請，謝謝您的惠顧。"
    ]


def test_navigation_scripts_and_footers_are_left_out():
    page = """<title>Returns | Shop</title><a href="#main">Skip to content</a><nav>Home</nav>
        <script>x()</script>
        <div class="cookie-banner">We use cookies</div><h1>Returns</h1><p>Within 14 days.</p>
        <details><summary>Is it free?</summary><p>Yes.</p></details><footer>© Shop</footer>"""

    assert pairs("a.html", page) == [("Returns", "Within 14 days."), ("Returns › Is it free?", "Yes.")]


def test_spanning_cells_count_for_every_row_and_column():
    page = """<table><tr><th rowspan=2>Zone<th colspan=2>Fee<tr><th>First<th>Next
        <tr><td rowspan=2>North<td>8<td>2<tr><td>9<td>3</table>"""

    assert texts("a.html", page)[1] == "Zone: North\nFee / First: 9\nFee / Next: 3"


words = st.text("ab退货&<\"'=", min_size=1, max_size=12).map(lambda text: f"x{text}x")
entries = st.lists(st.tuples(words, words, st.lists(words.map("s{}".format), unique=True)), min_size=1)


@given(entries, st.sampled_from(["list", "wrapped", "lines", "xml"]))
def test_records_of_questions_become_one_entry_each(rows, shape):
    rows = [
        (f"{number}{question}", answer, similar) for number, (question, answer, similar) in enumerate(rows)
    ]
    records = [{"question": q, "answer": a, "similar_questions": s} for q, a, s in rows]
    elements = (
        f"<faq><q>{escape(q)}</q><a>{escape(a)}</a><similar>{''.join(f'<item>{escape(x)}</item>' for x in s)}"
        "</similar></faq>"
        for q, a, s in rows
    )
    name, content = {
        "list": ("a.json", json.dumps(records)),
        "wrapped": ("a.json", json.dumps({"data": {"faqs": records}}, indent=2, ensure_ascii=False)),
        "lines": ("a.json", "\n".join(map(json.dumps, records))),
        "xml": ("a.xml", f"<faqs>{''.join(elements)}</faqs>"),
    }[shape]

    assert [(d.title, d.text, list(d.similar_questions)) for d in drafts(name, content)] == rows


values = st.recursive(
    st.integers(0, 10**6).map("v{}v".format),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["name", "b", "c", "items"]), inner)
    ),
)


@given(values)
def test_no_value_of_any_json_is_lost(tree):
    content = json.dumps([tree, "end"])
    read = " ".join(draft.title + " " + draft.text for draft in drafts("a.json", content))

    assert all(part in read for part in content.split('"') if part.startswith("v"))


def test_json_numbers_stay_as_written_and_details_keep_their_names():
    content = '[{"sku": 12345678901234567890, "price": 24.90, "size": {"w": 3}, "colours": ["red", "blue"]}]'

    assert texts("a.json", content) == [
        "sku: 12345678901234567890\nprice: 24.90\nsize / w: 3\ncolours: red, blue"
    ]


def test_questions_may_be_keys():
    assert pairs("a.json", '{"Delivery": {"Is it free?": "Over $50."}}') == [("Is it free?", "Over $50.")]


def test_a_long_article_is_cut_into_passages():
    found = drafts("a.json", json.dumps([{"title": "Returns", "content": "Send it back. " * 100}]))

    assert [(draft.kind, draft.title) for draft in found] == [("passage", "Returns")] * 3


def test_xml_attributes_and_mixed_text_are_read():
    content = """<shop><item sku="K1"><field name="colour">red</field><price currency="USD">9.50</price>
        <note>Wash <b>by hand</b> only.</note></item><item sku="K2"/></shop>"""

    assert texts("a.xml", content)[0] == "sku: K1\ncolour: red\nprice: 9.50 (USD)\nnote: Wash by hand only."


def test_xml_reads_no_other_file(tmp_path):
    (tmp_path / "other.txt").write_text("private")
    content = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>&x;</a>'

    assert "not valid XML" in refusal("a.xml", content)


def test_broken_json_and_xml_are_refused_with_the_line():
    assert "line 2" in refusal("a.json", '[{"a": 1},\n{"a" 2}]')
    assert "twice" in refusal("a.json", '{"Free?": "Yes", "Free?": "No"}')
    assert "line 2" in refusal("a.xml", "<a>\n<b></a>")
