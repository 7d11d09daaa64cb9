import re
import shutil
import socket
import subprocess
from contextlib import suppress

import httpx
import pytest

from im_service.services import Services
from im_service.settings import S3Settings
from tests.im_service.live import eventually, serving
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
    options = []
    for part in ("master", "volume", "filer", "s3"):
        for kind in ("port", "port.grpc"):
            with socket.create_server(("127.0.0.1", 0)) as free:
                options.append(f"-{part}.{kind}={free.getsockname()[1]}")
    endpoint = f"http://127.0.0.1:{options[-2].partition('=')[2]}"
    command = [
        "weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        f"-dir={tmp_path}",
        "-master.telemetry=false",
        *options,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "-master.volumeSizeLimitMB=8"], cwd=tmp_path, **quiet) as server:  # noqa: ASYNC220

        def has_bucket():
            with suppress(httpx.TransportError):
                return httpx.put(f"{endpoint}/files", trust_env=False).is_success

        try:
            await eventually(has_bucket)
            yield S3Settings(bucket="files", endpoint=endpoint, access_key="any", secret_key="any")
        finally:
            server.kill()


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
