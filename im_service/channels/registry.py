"""The kinds of channel, and each tenant's channels."""

import pkgutil
import time
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Row

from im_service.channels import adapters
from im_service.channels.adapter import Adapter, AdapterSettings
from im_service.channels.port import Port
from im_service.errors import InvalidError, describe
from im_service.storage.rows import Rows
from im_service.storage.tables.desk import channels
from im_service.tenants import path_prefix

if TYPE_CHECKING:
    from im_service.services import Services

PATH = "/api/v1/im/channels"
_ROWS = Rows(channels, "channel", order_by="id", most=100)
_CACHE_SECONDS = 1  # how late a removal by another process may be seen


class ShownChannel(BaseModel, extra="allow"):
    """When it is added, it also has what we made for it, such as its `secret`."""

    id: int
    kind: str
    path: str = Field(description="Where the other side sends its events.")
    settings: dict[str, Any] = Field(description="Without the secrets.")


@cache
def kinds() -> dict[str, type[Adapter[Any]]]:
    modules = (
        import_module(f"{adapters.__name__}.{each.name}") for each in pkgutil.iter_modules(adapters.__path__)
    )
    members = (member for module in modules for member in vars(module).values() if isinstance(member, type))
    return {
        member.kind: member for member in members if issubclass(member, Adapter) and "kind" in vars(member)
    }


def _fields_in(settings: type[AdapterSettings], format: str) -> list[str]:
    return [
        name
        for name, each in settings.model_json_schema()["properties"].items()
        if each.get("format") == format
    ]


class Channels:
    def __init__(self, services: "Services") -> None:
        self._services = services
        self._adapters: dict[tuple[str, int], tuple[float, Adapter[Any]]] = {}

    async def all(self, tenant: str) -> list[ShownChannel]:
        return [_shown(row) for row in await self._services.db.read(_ROWS.all, tenant)]

    async def add(self, tenant: str, kind: str, given: dict[str, Any], *, is_trusted: bool) -> ShownChannel:
        if kind not in kinds():
            raise InvalidError(f"The kinds of channel are {', '.join(kinds())}.")
        try:
            settings = kinds()[kind].Settings.model_validate(given)
        except ValidationError as error:
            raise InvalidError(describe(error.errors())) from None
        self._check_addresses(settings, is_trusted)
        values = {"kind": kind, "settings": settings.model_dump(), "is_trusted": is_trusted, "state": {}}
        row = await self._services.db.write(_ROWS.add, tenant, values)
        made = {
            name: row.settings[name]
            for name, each in type(settings).model_fields.items()
            if each.default_factory
        }
        shown = _shown(row, **made)
        if origin := self._services.settings.public_url:
            try:
                await (await self.adapter(tenant, row.id)).register(origin.rstrip("/") + shown.path)
            except Exception:
                await self.remove(tenant, row.id)
                raise
        return shown

    async def remove(self, tenant: str, channel_id: int) -> None:
        await self._services.db.write(_ROWS.remove, tenant, channel_id)
        self._adapters.pop((tenant, channel_id), None)

    async def adapter(self, tenant: str, channel_id: int) -> Adapter[Any]:
        """It is kept, since it may hold an access token."""
        fresh_until, adapter = self._adapters.get((tenant, channel_id), (0.0, None))
        if adapter is None or fresh_until < time.monotonic():
            row = await self._services.db.read(_ROWS.get, tenant, channel_id)
            if adapter is None:
                settings = kinds()[row.kind].Settings.model_validate(row.settings)
                self._check_addresses(settings, row.is_trusted)  # the allow-list may have shrunk
                adapter = kinds()[row.kind](settings, Port(self._services, row))
            self._adapters[tenant, channel_id] = (time.monotonic() + _CACHE_SECONDS, adapter)
        return adapter

    def _check_addresses(self, settings: AdapterSettings, is_trusted: bool) -> None:
        for name in () if is_trusted else _fields_in(type(settings), "uri"):
            if (address := getattr(settings, name)) != type(settings).model_fields[name].default:
                self._services.addresses.check(address)


def _shown(row: Row[Any], **made: Any) -> ShownChannel:
    hidden = _fields_in(kinds()[row.kind].Settings, "password")
    plain = {name: value for name, value in row.settings.items() if name not in hidden}
    path = f"{path_prefix(row.tenant)}{PATH}/{row.id}"
    return ShownChannel(id=row.id, kind=row.kind, path=path, settings=plain, **made)
