import shutil
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from tests.im_service.live import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
async def browse():
    """Opens an address in a browser of its own. A script error or a breach of its policy fails the test."""
    problems = []
    async with async_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():  # noqa: ASYNC240
            pytest.skip("needs Chromium: install it, or run `uv run playwright install chromium`")
        browser = await playwright.chromium.launch(executable_path=program, args=["--no-proxy-server"])

        async def browse(url, **options):
            page = await browser.new_page(
                **{"locale": "en-GB", "viewport": {"width": 1360, "height": 800}} | options
            )
            page.on("pageerror", lambda error: problems.append(error.message))
            page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
            await page.goto(url)
            return page

        yield browse
        await browser.close()
    assert not problems
