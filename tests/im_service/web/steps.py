import base64

PICTURE = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPj/HwADBwIAMCbHYQAAAABJRU5ErkJggg=="
)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def said(page, text):
    return page.get_by_role("log").get_by_text(text)


async def write(page, text):
    await page.locator(".composer textarea:visible").fill(text)
    await page.locator(".composer textarea:visible").press("Enter")


async def attach(page, name):
    file = {"name": name, "mimeType": "image/png", "buffer": PICTURE}
    await page.locator(".composer input").first.set_input_files(file)


async def chat_of(live, browse, user_id=1):
    return await browse(f"{live.url}/chat?token={(await live.customer(user_id)).token}")


async def console_of(live, browse, admin_id=1, perms=("*",)):
    page = await browse(f"{live.url}/admin#token={(await live.staff(admin_id, perms)).token}")
    await page.get_by_role("navigation", name="Replydesk").wait_for()
    return page
