import gzip
import json
import re
import threading

import pytest
from playwright.async_api import expect

from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import SESSIONS, publish, teach
from tests.im_service.web.steps import attach, button, chat_of, console_of, said, write
from tests.stand_ins.server import StandIn
from tests.stand_ins.services import OpenAIServer

MARKUP = "<img src=x onerror=alert(1)><b>bold"


async def test_a_whole_story_in_two_browsers(live, browse):
    await teach(live, "Can I return it?", "Within 14 days.")
    await (await live.staff(9)).post(
        "/admin/api/im/saved-replies", {"shortcut": "hi", "content": "Ann here."}
    )
    shopper, ann = await chat_of(live, browse), await console_of(live, browse, 1)
    await expect(ann.get_by_role("switch", name="Online")).to_be_checked()
    await ann.get_by_role("switch", name="Online").click()

    await button(shopper, "Can I return it?").click()
    await expect(said(shopper, "Within 14 days.")).to_be_visible()
    await expect(shopper.locator(".source")).to_have_text("Can I return it?")
    await button(shopper, "Not helpful").click()
    await button(shopper, "Yes, get me a person").click()
    await expect(shopper.get_by_text("You are number 1 in the queue.")).to_be_visible()

    await ann.get_by_role("link", name="Customer 1").click()
    await button(ann, "Accept").click()
    await expect(shopper.get_by_text("A person is with you")).to_be_visible()
    await shopper.get_by_role("textbox").fill("It came bro")
    await expect(ann.locator(".typing")).to_have_text("It came bro")
    await ann.get_by_role("textbox").fill("/h")
    await ann.get_by_role("option", name="Ann here.").wait_for()
    for _ in ("choose", "send"):
        await ann.keyboard.press("Enter")
    await expect(said(shopper, "Ann here.")).to_be_visible()
    await button(ann, "Suggest a reply").click()
    await expect(ann.get_by_role("textbox")).to_have_value("Within 14 days.")
    await button(ann, "Private note").click()
    await write(ann, "Second complaint")
    await attach(shopper, "broken.png")
    await expect(ann.get_by_role("img", name="broken.png")).to_have_js_property("naturalWidth", 1)

    bob = await console_of(live, browse, 2)
    await expect(bob.get_by_role("switch", name="Online")).to_be_checked()
    await button(ann, "Transfer").click()
    await button(ann.get_by_role("dialog"), "Transfer").click()
    await bob.get_by_role("button", name="Mine").click()
    await bob.get_by_role("link", name="Customer 1").click()
    await expect(said(bob, "Second complaint")).to_be_visible()
    await button(bob, "End chat").click()
    await button(shopper, "4 of 5").click()

    await expect(bob.get_by_text("★★★★")).to_be_visible()
    await expect(said(shopper, "Second complaint")).to_have_count(0)
    assert (await (await live.staff(9)).get("/admin/api/im/feedback"))["list"][0][
        "query"
    ] == "Can I return it?"


class Site(StandIn):
    """A shop's own pages, on another origin and under a strict policy of their own."""

    def __init__(self, service, options):
        super().__init__()
        self.files = {"/shop.js": f"window.widget = LYShopIMWidget.init({json.dumps(options)})"}
        self.page = f'<body><script src="{service}/im-widget.js"></script><script src="/shop.js"></script>'
        policy = f"default-src 'none'; script-src 'self' {service}; frame-src {service}"
        self.headers = {"Content-Type": "text/html", "Content-Security-Policy": policy}

    def answer(self, request):
        return 200, self.files.get(request.path, self.page).encode()


@pytest.mark.parametrize("is_guest", [True, False])
async def test_the_widget_on_another_origin(live, browse, is_guest):
    await live.services.tenants.change_options("default", {"guests": is_guest})
    staff, token, addresses = await live.staff(), (await live.customer(5)).token, []
    options = {"launcherText": "Help", "context": {"visitor_location": "Leeds"}} | (
        {} if is_guest else {"token": token}
    )
    with Site(live.url, options) as site:
        page = await browse(f"{site.origin}/cart?access_token=hush")
        page.on("request", lambda request: addresses.append(request.url))
        launcher, chat = page.get_by_role("button", name="Help"), page.frame_locator("iframe")
        await expect(launcher).to_be_visible()
        assert await staff.get(SESSIONS) == [] and await page.locator("iframe").count() == 0

        await launcher.click()
        await button(chat, "Talk to a person").click()
        await expect(chat.get_by_text("You are number 1")).to_be_visible()
        forged = {"type": "lyshop-im-context", "context": {"visitor_location": "Forged"}}
        await page.frames[1].evaluate("message => postMessage(message, '*')", forged)
        await button(chat, "Close the chat").click()
        await page.reload()
        await staff.post(f"{SESSIONS}/1/accept")
        await staff.post(f"{SESSIONS}/1/reply", {"content": "Hello there"})
        await expect(launcher).to_have_text("Help1")
        await launcher.click()
        await expect(said(chat, "Hello there")).to_be_visible()
        await expect(launcher).to_have_text("Help")
        await page.evaluate("widget.destroy()")
        await expect(page.locator("iframe, button")).to_have_count(0)

    [session] = await staff.get(SESSIONS)
    assert (session["visitor_url"], session["visitor_location"]) == (f"{site.origin}/cart", "Leeds")
    assert (session["user_id"] < 0) == is_guest and not re.search(
        "eyJ|hush", str([a for a in addresses if live.url in a])
    )
    assert len(gzip.compress((await live.http.get("/im-widget.js")).content)) < 5000


async def test_what_is_typed_across_a_restart_and_a_reload_arrives_once(tmp_path, browse, services):
    program = Program(tmp_path, **NO_MODELS)
    async with program.serving(services=services) as live:
        shopper, ann = await chat_of(live, browse), await console_of(live, browse)
        await write(shopper, "talk to a person")
        await ann.get_by_role("button", name="Mine").click()
        await ann.get_by_role("link", name="Customer 1").click()
        await write(ann, "Before the crash")
        await expect(said(shopper, "Before the crash")).to_be_visible()
        live.process.kill()

    await expect(shopper.get_by_text("Reconnecting…")).to_be_visible()
    for page, text in ((shopper, "First"), (shopper, "Second"), (ann, "Meanwhile")):
        await write(page, text)
    await shopper.get_by_role("textbox").fill("Half a thought")
    address = shopper.url
    await shopper.goto("about:blank")

    async with program.serving(port=live.url.rpartition(":")[2], services=services) as live:
        await shopper.goto(address)
        for page in (shopper, ann):
            await expect(said(page, re.compile("^(First|Second)$"))).to_have_text(["First", "Second"])
            await expect(said(page, "Meanwhile")).to_have_count(1)
        await expect(shopper.get_by_role("textbox")).to_have_value("Half a thought")
        assert (await (await live.staff()).get(f"{SESSIONS}/1/messages"))["total"] == 6


async def test_with_no_socket_at_all_the_chat_works_over_http(live, browse):
    await teach(live, "Can I return it?", "Within 14 days.")
    page = await browse("about:blank")
    await page.route_web_socket(re.compile("/ws/im"), lambda socket: socket.close())
    await page.goto(f"{live.url}/chat#token={(await live.customer()).token}")

    await write(page, "Can I return it?")

    await expect(said(page, "Within 14 days.")).to_be_visible()


async def test_an_answer_streams_and_enter_waits_for_the_input_method(live, browse):
    await teach(live, "Can I return it?", "You can return it within 14 days. Postage is free.")
    rest = threading.Event()
    with OpenAIServer(["You can return it within 14 days. ", "Postage", rest, " is free."]) as model:
        chat = {"url": model.url, "model": "m"}
        await publish(live, stages={"generate": {"verbatim_above": 1}}, connections={"chat": chat})
        page = await chat_of(live, browse)
        await button(page, "Can I return it?").wait_for()
        box = page.get_by_role("textbox")

        await box.fill("Can I return it?")
        await box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
        await expect(box).to_have_value("Can I return it?")
        await box.press("Enter")
        await expect(page.locator(".typing")).to_have_text("You can return it within 14 days.")
        rest.set()
        await expect(said(page, "Postage is free.")).to_be_visible()
        await expect(page.locator(".typing")).to_have_count(0)


async def test_markup_stays_text(live, browse):
    await teach(live, f"{MARKUP} question?", f"{MARKUP} answer")
    customer = await live.customer()
    await customer.get("/api/v1/im/session", visitor_os=MARKUP, visitor_url="javascript:alert(1)")
    card = {"msg_type": "order_card", "content": "order", "extra": {"title": MARKUP, "order_no": "A1"}}
    await customer.post("/api/v1/im/messages", card)
    shopper, console = await chat_of(live, browse), await console_of(live, browse)

    await write(shopper, f"{MARKUP} question?")
    await attach(shopper, f"{MARKUP}.png")
    await console.goto(f"{live.url}/admin#inbox/1")

    for page in (shopper, console):
        await expect(said(page, f"{MARKUP} answer")).to_be_visible()
        await expect(page.get_by_alt_text(f"{MARKUP}.png")).to_be_visible()
        await expect(page.locator(".card strong")).to_have_text(MARKUP)
        await expect(page.locator("b, img[src=x], a[href^=javascript]")).to_have_count(0)
    await expect(console.get_by_role("complementary")).to_contain_text(MARKUP)
    await console.get_by_role("link", name="Knowledge").click()
    await expect(console.get_by_role("table")).to_contain_text(f"{MARKUP} answer")
    policy = (await live.http.get("/admin")).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
