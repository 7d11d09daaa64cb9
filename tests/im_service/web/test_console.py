import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.im_service.scenes import shopper, teach
from tests.im_service.web.steps import button, console_of

STATIC = Path(__file__).parents[3] / "im_service/web/static"
PAGES = re.findall(r'page\("(\w+)"', (STATIC / "console/sections.js").read_text())


def test_every_phrase_has_its_chinese_and_no_translation_is_unused():
    phrase = r'"((?:[^"\\]|\\.)*)"'
    used = {
        found
        for file in STATIC.rglob("*.js")
        for found in re.findall(rf"\bt\({phrase}", file.read_text("utf-8"))
    }
    chinese = dict(re.findall(f"{phrase}: {phrase}", (STATIC / "shared/zh.js").read_text("utf-8")))

    assert used == chinese.keys()
    assert all(english.count("{}") == text.count("{}") for english, text in chinese.items())


@pytest.mark.parametrize(("locale", "width"), [("en-GB", 1360), ("zh-CN", 375)])
async def test_every_page_opens_fits_and_names_its_controls(live, browse, locale, width):
    await teach(live, "Can I return it?", "Within 14 days.")
    await (await shopper(live)).socket.ask("Can I return it?")
    address = f"{live.url}/admin#token={(await live.staff()).token}"
    page = await browse(address, locale=locale, viewport={"width": width, "height": 700})
    await page.locator("main[data-page]").wait_for()

    for path in PAGES:
        await page.evaluate("path => (location.hash = path)", path)
        await page.locator(f"main[data-page={path}] :is(.panel, .inbox)").first.wait_for()
        await expect(page.locator("main [aria-busy=true]")).to_have_count(0)

        assert await page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth"), path
        outline = await page.locator("body").aria_snapshot()
        assert not re.search(r"- (button|link|textbox|searchbox|switch|combobox)( \[|:|$)", outline, re.M), (
            path
        )
    await expect(page.locator(".toasts .failed")).to_have_count(0)


async def test_a_link_signs_in_and_an_agent_sees_only_their_parts(live, browse):
    root = await live.staff()
    account = await root.post("/admin/api/im/accounts", {"username": "ann", "role": "agent"})
    page = await browse((await root.post(f"/admin/api/im/accounts/{account['admin_id']}/link"))["link"])

    await button(page, "ann").click()
    await button(page, "Set a password").click()
    await page.get_by_label("New password").fill("correct horse battery")
    await button(page, "Save").click()
    await expect(page.get_by_text("Saved.")).to_be_visible()
    await button(page, "Sign out").click()
    await page.get_by_label("User name").fill("ann")
    await page.get_by_label("Password").fill("correct horse battery")
    await page.keyboard.press("Enter")

    await expect(page.locator(".side a")).to_have_text(["Inbox", "Reports", "Settings"])


async def test_a_file_is_previewed_imported_tried_and_disabled(live, browse):
    page = await console_of(live, browse)
    await page.get_by_role("link", name="Knowledge").click()
    sheet = {"name": "faq.csv", "mimeType": "text/csv", "buffer": b"question,answer\nPostage?,Five pounds\n"}

    await page.get_by_label("Drop files here").set_input_files(sheet)
    await expect(page.get_by_role("dialog")).to_contain_text("Five pounds")
    assert await live.services.knowledge.entries.all("default") == []
    await button(page, "Import all 1").click()
    await button(page, "Edit").click()
    await page.get_by_label("Answer").fill("Six pounds")
    await button(page, "Save").click()
    await expect(page.get_by_role("dialog")).to_have_count(0)
    await page.get_by_role("textbox", name="Try a question").fill("postage?")
    await button(page, "Try").click()
    await expect(page.locator(".bubble")).to_have_text("Six pounds")

    async with page.expect_response(re.compile(r"/knowledge/\d")):
        await page.get_by_role("switch", name="In use").click()
    await button(page, "Try").click()
    await expect(page.get_by_text("No answer", exact=True)).to_be_visible()


async def test_a_pipeline_is_edited_compared_published_and_rolled_back(live, browse):
    await teach(live, "Can I return it?", "Within 14 days.")
    page = await console_of(live, browse)
    await page.get_by_role("link", name="Pipeline").click()

    await page.get_by_label("YAML").fill("extends: default\nstages:\n  rerenk: false\n")
    await expect(page.get_by_role("alert")).to_contain_text(re.compile("Line 3.*rerank"))
    await expect(button(page, "Publish")).to_be_disabled()
    await button(page, "Discard changes").click()
    await page.get_by_role("switch", name="review").click()
    await expect(page.get_by_label("YAML")).to_have_value(re.compile("review: false"))
    await page.get_by_role("textbox", name="Try a question").fill("Can I return it?")
    await button(page, "Try").click()
    await expect(page.locator(".trace")).to_have_count(2)
    await expect(page.locator(".trace code").get_by_text("review")).to_have_count(1)

    await button(page, "Publish").click()
    await button(page.get_by_role("dialog"), "Publish").click()
    await expect(page.get_by_text("Version 1 is live")).to_be_visible()
    await page.get_by_role("link", name="History").click()
    await button(page, "Roll back").click()
    await button(page.get_by_role("dialog"), "Roll back").click()
    await expect(page.get_by_text("Rollback to version 0")).to_be_visible()
    assert "review" in (await live.services.assistant.live("default")).stages


async def test_one_click_closes_a_gap_and_makes_it_a_test_case(live, browse):
    await teach(live, "Can I return it?", "Within 14 days.")
    await (await shopper(live)).socket.ask("Any chance to return my vase for money?")
    page = await console_of(live, browse)

    await page.get_by_role("link", name="Quality").click()
    await button(page, "Add to this entry").click()
    await expect(page.get_by_text("Added, and kept as test cases.")).to_be_visible()
    await page.get_by_role("link", name="Test cases").click()
    await button(page, "Run").click()

    await expect(page.locator(".figures > div").first).to_have_text("Answered rightly100%")
