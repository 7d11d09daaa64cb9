"""`replydesk serve`."""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import suppress

import click

from im_service.api.server import create_server, listen
from im_service.cli.plumbing import Command, Invocation
from im_service.demo import demo_settings, is_demo_folder, load_demo
from im_service.jobs import cancel
from im_service.operating.logs import use_format
from im_service.services import Services
from im_service.storage.database import sole_use
from im_service.tenants import DEFAULT_TENANT, path_prefix
from pipelines.errors import ModelUnavailableError

logger = logging.getLogger(__name__)

# A turn gives up the GIL dozens of times. Beside an import, getting it back takes this long each time.
_SWITCH_SECONDS = 0.0005
_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000  # most of a turn's objects are gone by then
_WARM_UP_SECONDS = 5  # after this the service opens on keywords, and the models join when they can


@click.command("serve", cls=Command)
@click.option("--demo", is_flag=True, help="Serve a made-up shop, from a folder of its own.")
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 listens on every address.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes a free one."
)
async def command(run: Invocation, demo: bool, host: str, port: int) -> None:
    """Run the service."""
    if demo:
        run.tenant = DEFAULT_TENANT
        run.settings = demo_settings(run.settings, folder_was_named=run.data != Invocation.data)
    elif is_demo_folder(run.data):
        logger.warning("%s holds the demo shop. Give your own shop another --data folder.", run.data)
    use_format(as_json=run.settings.log_format == "json")
    with listen(host, port) as listener, sole_use(run.settings.database_url, run.settings.data_dir):
        services = await run.services()
        shown_host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        own_address = f"http://{shown_host}:{listener.getsockname()[1]}"
        origin = (run.settings.public_url or own_address).rstrip("/")
        addresses = {"url": f"{origin}{path_prefix(run.tenant)}/", "data": str(run.settings.data_dir)}
        text = "Replydesk is at {url} with its data in {data}"
        if demo:
            addresses["staff_link"] = origin + await load_demo(services, own_address)
            text += "\nStaff console (this link works once): {staff_link}"
        warming = asyncio.create_task(_warm_up(services, run.tenant, embed=demo))
        server = create_server(services)
        await asyncio.wait([warming], timeout=_WARM_UP_SECONDS)
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # full collections would else walk every loaded module, and stall chats meanwhile
        gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
        for stop in (signal.SIGINT, signal.SIGTERM):
            # uvicorn raises the signal again once it has stopped, which would skip our own clean-up.
            signal.signal(stop, server.handle_exit)
        run.show(addresses, text.format(**addresses))
        try:
            await server.serve([listener])
        finally:
            await cancel([warming])


async def _warm_up(services: Services, tenant: str, *, embed: bool) -> None:
    with suppress(ModelUnavailableError):  # the assistant says so, and tries again later
        await services.assistant.embedder(tenant, wait=True)
        if embed:
            await services.knowledge.embed(tenant)
    await services.assistant.warm_up(tenant)
