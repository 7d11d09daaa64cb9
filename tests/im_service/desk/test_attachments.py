import asyncio
import os
import re
import shutil
import subprocess
from contextlib import suppress

import httpx
import pytest

from im_service.services import Services
from im_service.settings import S3Settings
from tests.im_service.live import eventually, free_port, serving
from tests.im_service.scenes import PNG, agent, handed_off, shopper, upload


async def send_fetch_and_erase(live):
    ann, customer = await agent(live, perms=["*"]), await handed_off(live)
    file = await upload(customer, "照片.PNG")
    await customer.socket.say(
        file["name"], msg_type="image", extra={"file_url": file["url"], "mime": "text/html"}
    )

    extra = (await ann.socket.next("msg", msg_type="image"))["payload"]["extra"]
    fetched = await live.http.get(extra["file_url"])
    assert (fetched.content, fetched.headers["content-type"], extra["mime"]) == (
        PNG,
        "image/png",
        "image/png",
    )
    assert re.fullmatch(rf"{live.url}/api/v1/im/files/\d{{4}}/\d\d/[0-9a-f]{{32}}\.png", file["url"])

    assert await ann.rest.delete("/admin/api/im/customers/1") == {"sessions": 1, "files": 1}
    assert (await live.http.get(file["url"])).status_code == 404


async def test_an_attachment_in_the_data_folder(live, settings):
    await send_fetch_and_erase(live)

    assert not [path for path in (settings.data_dir / "attachments").rglob("*") if path.is_file()]


@pytest.fixture
async def s3(tmp_path):
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on the PATH")
    parts = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = {part: free_port() for part in parts} | {"s3.port.iceberg": 0}
    options = ["-s3", "-ip=127.0.0.1", "-dir=.", "-master.peers=none", "-master.telemetry=false"]
    options += ["-master.volumeSizeLimitMB=8", *(f"-{part}={port}" for part, port in ports.items())]
    keys = {"AWS_ACCESS_KEY_ID": "shop", "AWS_SECRET_ACCESS_KEY": "shop-secret"}
    server = await asyncio.create_subprocess_exec(
        "weed", "server", *options, cwd=tmp_path, env=os.environ | keys, stderr=subprocess.DEVNULL
    )
    endpoint, bucket = (
        f"http://127.0.0.1:{ports['s3.port']}",
        f"http://127.0.0.1:{ports['filer.port']}/buckets/files/",
    )

    async def has_bucket():
        with suppress(httpx.TransportError):
            async with httpx.AsyncClient(trust_env=False, verify=False) as client:
                return await client.get(endpoint) and (await client.post(bucket)).is_success

    try:
        await eventually(has_bucket)
        yield S3Settings(bucket="files", endpoint=endpoint, access_key="shop", secret_key="shop-secret")
    finally:
        server.kill()
        await server.wait()


async def test_an_attachment_in_an_s3_store(settings, s3):
    services = Services(settings.model_copy(update={"s3": s3}))
    async with serving(services) as live:
        await send_fetch_and_erase(live)
    await services.aclose()

    assert not (settings.data_dir / "attachments").exists()


async def test_content_decides_and_nothing_is_served_as_a_page(live):
    customer, page = await shopper(live), b"<html><script>alert(1)</script>"

    for name, data in [("a.png", page), ("a.html", page), ("a.pdf", PNG), ("a.png", PNG + bytes(10 * 2**20))]:
        assert await upload(customer, name, data, method="code") == 400
    headers = (await live.http.get((await upload(customer, "a.txt", page))["url"])).headers

    assert (
        headers["content-disposition"].startswith("attachment")
        and "sandbox" in headers["content-security-policy"]
    )
    assert (headers["content-type"], headers["x-content-type-options"]) == ("text/plain", "nosniff")
