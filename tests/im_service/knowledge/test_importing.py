from pathlib import Path

import pytest

from im_service.knowledge import importing
from im_service.services import Services

CASES = Path(__file__).parents[2] / "cases"
KNOWLEDGE = "/admin/api/im/knowledge"


async def test_case_1_a_sheet_from_chinese_excel(editor):
    await editor.upload("01-excel-gbk.csv")

    assert "硚口区门店" in (await editor.found("到店自提"))[0]
    assert "\ufffd" not in str(await editor.entries())


async def test_case_2_every_row_of_a_long_table_keeps_its_column_names(editor):
    await editor.upload("02-long-table.md")

    first = (await editor.found("Rowandale express fee"))[0]

    assert all(part in first for part in ("Rowandale", "$12.88", "Express fee"))
    assert all("Express fee" in entry["content"] for entry in await editor.entries(keyword="$"))


async def test_case_3_a_new_edition_leaves_nothing_stale_even_after_a_restart(
    editor, settings, on_both_databases
):
    await editor.upload("policy.md", (CASES / "03-policy-v1.md").read_bytes())
    report = await editor.upload("policy.md", (CASES / "03-policy-v2.md").read_bytes())

    running, editor.services = editor.services, Services(settings)
    after_restart = await editor.found("returned within gift wrap price match")
    await editor.services.aclose()
    editor.services = running

    assert (report["changed"], report["removed"]) == (1, 2)
    assert after_restart == await editor.found("returned within gift wrap price match")
    assert len(after_restart) == 1 and "14 days" in after_restart[0]


async def test_case_5_a_disabled_entry_is_not_retrieved(editor):
    await editor.upload("05-offers.csv")
    [entry] = await editor.entries(keyword="桃花开")

    seen = []
    for status in (1, 0, 1):
        await editor.change(entry, status=status)
        reply = await editor.ask("现在有什么优惠券？")
        seen.append("桃花开" in str([reply.text, *reply.hits]))

    assert seen == [True, False, True]


async def test_importing_again_keeps_ids_and_what_staff_added(editor, on_both_databases):
    await editor.upload(
        "faq.csv", b"id,question,answer\nA,Postage?,$5\nB,Returns?,14 days\nC,Hours?,9 to 5\n"
    )
    postage, returns, _ = await editor.entries()
    await editor.change(postage, similar_questions=["Shipping fee?"])
    await editor.change(returns, status=0)

    report = await editor.upload("faq.csv", b"id,question,answer\nA,Postage cost?,$6\nB,Returns?,14 days\n")

    assert (report["changed_titles"], report["removed_titles"]) == (["Postage cost?"], ["Hours?"])
    assert [
        (e["id"], e["key"], e["content"], e["similar_questions"], e["status"]) for e in await editor.entries()
    ] == [
        (postage["id"], postage["key"], "$6", ["Shipping fee?"], 1),
        (returns["id"], returns["key"], "14 days", [], 0),
    ]


async def test_an_import_that_fails_halfway_changes_nothing(editor, monkeypatch):
    await editor.upload("faq.csv", b"question,answer\nPostage?,$5\n")
    rows, insert, writes = "".join(f"Q{n}?,A{n}\n" for n in range(1200)), importing._insert_rows, []

    def fill_the_disk(*arguments):
        writes.append(insert(*arguments))
        if len(writes) == 2:
            raise OSError("disk I/O error at /secret/path")

    monkeypatch.setattr(importing, "_insert_rows", fill_the_disk)
    refused = await editor.upload("faq.csv", f"question,answer\n{rows}".encode(), method="request")

    assert refused.json()["code"] == 500 and "secret" not in refused.text
    assert [entry["content"] for entry in await editor.entries()] == ["$5"]


async def test_entries_are_created_listed_changed_and_deleted(editor):
    off = await editor.rest.post(
        KNOWLEDGE, {"title": "Old offer", "content": "10% off", "status": 0, "sort": 2}
    )
    on = await editor.rest.post(KNOWLEDGE, {"title": "Postage", "content": "$5", "tags": "a，b", "sort": 1})

    assert [(e["id"], e["status"], e["tags"]) for e in await editor.entries()] == [
        (on["id"], 1, "a,b"),
        (off["id"], 0, ""),
    ]
    assert [entry["id"] for entry in await editor.entries(keyword="10%")] == [off["id"]]
    assert await editor.found("old offer") == []

    await editor.change(on, content="$6")
    assert await editor.found("postage") == ["$6"]
    await editor.rest.delete(f"{KNOWLEDGE}/{on['id']}")
    assert await editor.found("postage") == []
    assert await editor.rest.code("POST", KNOWLEDGE, json={"title": "No content"}) == 400


async def test_chunks_hold_their_size_and_are_numbered(editor):
    text = "退货需要保持包装完好。" * 60

    report = await editor.upload("policy.txt", text.encode("gbk"), chunk_size=100, overlap=20, title="退货")

    entries = await editor.entries()
    assert report["chunks"] == len(entries) and entries[0]["title"] == f"退货 (1/{len(entries)})"
    assert all(len(entry["content"]) <= 100 and entry["content"].endswith("。") for entry in entries)


async def test_a_document_is_disabled_and_removed_whole(editor):
    await editor.upload("04-care-faq.csv")

    await editor.rest.put(f"{KNOWLEDGE}/documents", {"name": "04-care-faq.csv", "enabled": False})
    [document] = (await editor.rest.get(f"{KNOWLEDGE}/documents"))["list"]
    assert (document["entries"], document["enabled"], await editor.found("wool blanket")) == (3, False, [])

    await editor.rest.delete(f"{KNOWLEDGE}/documents?name=04-care-faq.csv")
    assert await editor.entries() == []


@pytest.mark.parametrize("form", ["csv", "xlsx", "json"])
async def test_an_export_imports_again_and_a_formula_stays_text(editor, form):
    fields = {
        "title": "=1+1 offer?",
        "content": "=SUM(A1)\n-5%",
        "tags": "a,b",
        "similar_questions": ["二选一"],
    }
    await editor.rest.post(KNOWLEDGE, fields | {"status": 0})

    exported = (await editor.rest.request("GET", f"{KNOWLEDGE}/export?format={form}")).content
    await editor.upload(f"again.{form}", exported)

    [again] = await editor.entries(document=f"again.{form}")
    assert fields.items() <= again.items() and again["status"] == 0
    assert form != "csv" or b"'=SUM" in exported


async def test_a_file_past_the_limit_is_told_the_limit(editor):
    refused = await editor.upload("big.txt", b"a " * (10 * 2**20 + 1), method="request")

    assert refused.json()["code"] == 400 and "20 MB" in refused.json()["msg"]
