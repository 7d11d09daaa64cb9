"""What a tenant's admin does to the live pipeline without writing YAML."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic import ValidationError

from im_service.assistant.editing import Edit
from im_service.assistant.publishing import Change, Published
from im_service.assistant.secrets import Keys, checked_key
from im_service.assistant.service import Assistant
from im_service.assistant.setups import Setup
from im_service.assistant.versions import ConflictError, Origin
from im_service.errors import InvalidError, describe
from pipelines.models.connections import Connections

_MOST_TRIES = 5


async def read_form(assistant: Assistant, tenant: str) -> dict[str, str]:
    setup = await assistant.newest(tenant)
    # Imported late, like all that needs Haystack, which loading the setup has brought in by now.
    from im_service.assistant import ai_keys

    return ai_keys.read(ai_keys.View(setup.version.text, setup.engine.document))


async def save_form(assistant: Assistant, tenant: str, form: Mapping[str, Any], author: str) -> Published:
    async def edited(setup: Setup) -> tuple[str, Keys]:
        from im_service.assistant import ai_keys

        view = ai_keys.View(setup.version.text, setup.engine.document)
        text = f"extends: {view.written.get('extends', 'default')}\n"
        preset = ai_keys.View(text, (await assistant.setups.engines.load(text, "preset")).document)
        return await asyncio.to_thread(ai_keys.write, view, preset, form)

    return await _change(assistant, tenant, edited, "config", author)


async def set_connection(
    assistant: Assistant, tenant: str, kind: str, details: dict[str, Any] | None, key: str, author: str
) -> Published:
    """Replace one connection, or with no details remove it. A new key is stored in the same step."""
    keys: Keys = {}
    if details is not None:
        details = details | {"secret": details.get("secret") or f"{kind}_key"} if key else details
        try:
            connection = getattr(Connections.model_validate({kind: details}), kind)
        except ValidationError as error:
            raise InvalidError(describe(error.errors())) from None
        keys = checked_key(connection.secret, connection.url, key) if key else {}

    def write(setup: Setup) -> tuple[str, Keys]:
        edit = Edit(setup.version.text, setup.stages)
        edit.set("connections", kind, to=details)
        return edit.text, keys

    return await _change(assistant, tenant, lambda setup: asyncio.to_thread(write, setup), "console", author)


async def _change(
    assistant: Assistant,
    tenant: str,
    edited: Callable[[Setup], Awaitable[tuple[str, Keys]]],
    origin: Origin,
    author: str,
) -> Published:
    """If someone else publishes meanwhile, the edit is made again to their version."""
    for _ in range(_MOST_TRIES):
        setup = await assistant.newest(tenant)
        text, keys = await edited(setup)
        change = Change(text=text, keys=keys, origin=origin, author=author, based_on=setup.newest)
        try:
            return await assistant.publisher.publish(tenant, change)
        except ConflictError as error:
            conflict = error
    raise conflict
