"""A small shop with something in nearly every table, and the check that all of it is still there.

Run this module after adding a migration, to keep a data folder and a backup of the new version:

    uv run python -m tests.im_service.operating.filling
"""

import asyncio
import shutil
import tempfile
from pathlib import Path

from im_service.operating.backups import back_up
from im_service.services import Services
from im_service.settings import Settings
from im_service.storage.migrate import revision_of
from tests.im_service.live import serving
from tests.im_service.scenes import PNG, SESSIONS, publish, shopper, upload

KEPT = Path(__file__).parent / "kept"
API = "/admin/api/im"
PASSWORD = "correct horse battery"


async def fill(live):
    root = await live.staff()
    sheet = (
        "id,question,answer,similar questions\nship,运费怎么算？,满 99 元包邮。,包邮吗|邮费多少\n".encode()
    )
    await root.post(f"{API}/knowledge/import", files={"file": ("faq.csv", sheet)})
    await root.post(
        f"{API}/products/import", files={"file": ("products.csv", b"title,price\nK15 kettle,$29\n")}
    )
    await publish(live, stages={"review": False})
    await root.put(f"{API}/options", {"time_zone": "Asia/Shanghai"})
    await root.put(f"{API}/secrets/chat", {"url": "https://api.deepseek.com", "key": "not-a-real-key"})
    await root.post(f"{API}/accounts", {"username": "ann", "password": PASSWORD})
    await root.post(f"{API}/cases", {"question": "包邮吗", "entry": "ship"})
    await root.post(f"{API}/channels", {"kind": "telegram", "settings": {"bot_token": "1:a"}})
    await root.post(f"{API}/saved-replies", {"shortcut": "hi", "content": "您好"})
    await live.services.tenants.add("other")
    customer = await shopper(live, 7)
    answer = await customer.socket.ask("包邮吗")
    await customer.rest.post(
        "/api/v1/im/feedback", {"session_id": 1, "rating": 1, "message_id": int(answer["msg_id"])}
    )
    picture = {
        "msg_type": "image",
        "content": "a.png",
        "extra": {"file_path": (await upload(customer))["path"]},
    }
    await customer.rest.post("/api/v1/im/messages", picture)
    await root.post(f"{SESSIONS}/1/notes", {"content": "A regular"})
    await customer.transcript()  # so that nothing is left to be replayed


async def check(live):
    root, customer = await live.staff(), await shopper(live, 7)
    said = (await root.get(f"{SESSIONS}/1/messages"))["list"][::-1]
    assert [message["content"] for message in said] == ["包邮吗", "满 99 元包邮。", "a.png"]
    assert said[0]["created_at"].endswith("+08:00") and await live.services.tenants.names() == [
        "default",
        "other",
    ]
    [file] = (await root.get(f"{API}/customers/7/export"))["files"]
    assert (await live.http.get(file["url"])).content == PNG
    answer = await customer.socket.ask("邮费多少")
    assert (answer["content"], answer["extra"]["pipeline_version"]) == ("满 99 元包邮。", 1) and int(
        answer["msg_id"]
    ) > 3
    assert "$29" in (await customer.socket.ask("How much is the K15 kettle?"))["content"]
    assert await live.caller().post(f"{API}/login", {"username": "ann", "password": PASSWORD})
    assert (await root.post(f"{API}/cases/run"))["figures"]["answered_rightly"] == 1
    assert (await root.get(f"{API}/feedback/stats"))["user"]["count"] == 1
    assert (await root.get(f"{API}/logs", event="file_uploaded"))["total"] == 1
    for listed in ("secrets", "channels", "saved-replies", "sessions/1/notes"):
        assert len(await root.get(f"{API}/{listed}")) == 1


async def _keep():
    with tempfile.TemporaryDirectory() as folder:
        services = Services(Settings(data_dir=folder, config_dir=folder, rerank_model=None))
        async with serving(services) as live:
            await fill(live)
            await services.knowledge.embed("default")
        revision = await services.db.read(revision_of)
        await back_up(services, KEPT / f"{revision}-backup.zip")
        await services.aclose()
        shutil.make_archive(KEPT / f"{revision}-folder", "zip", folder)


if __name__ == "__main__":
    asyncio.run(_keep())
