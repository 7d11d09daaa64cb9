"""The one way in which a pipeline goes live, whether from a file, a command, the console or the form."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from im_service.assistant import secrets, versions
from im_service.assistant.secrets import Keys
from im_service.assistant.setups import Setup, Setups
from im_service.assistant.versions import Origin, Version
from im_service.clock import now_ms
from im_service.errors import InvalidError
from im_service.storage.database import Database

if TYPE_CHECKING:
    from pipelines.engine import Engine

_BY_THE_OPERATOR = ("file", "command")

# Asked with the live and the proposed setup, unless the change is forced. It refuses by raising.
Gate = Callable[[Setup, Setup], Awaitable[None]]


@dataclass(frozen=True, kw_only=True)
class Change:
    text: str
    origin: Origin
    file_name: str = "pipeline.yaml"  # for messages
    author: str = ""
    note: str = ""
    based_on: int | None = None  # refuse unless this version is still live
    keys: Keys = field(default_factory=dict, repr=False)  # stored in the same transaction
    restores: Version | None = None
    force: bool = False


@dataclass(frozen=True)
class Published:
    version: Version
    is_new: bool  # false when that very text was live already


class Publisher:
    def __init__(self, db: Database, setups: Setups) -> None:
        self._db = db
        self._setups = setups
        self.gates: list[Gate] = []

    async def propose(self, tenant: str, change: Change) -> Setup:
        """The change, checked and ready to be tried. Nothing is stored."""
        live, keys = await self._db.read(Setups.read, tenant)
        if change.based_on is not None:
            versions.expect(live, change.based_on)
        engine = await self._setups.engines.load(change.text, change.file_name)
        version = Version(
            number=live.number + 1,
            text=change.text,
            origin=change.origin,
            author=change.author,
            note=change.note,
            created_at=now_ms(),
            trusted=_trusted(engine, change, live),
        )
        keys = {**keys, **change.keys}
        self._setups.rules.check(engine.document, version.trusted, keys)
        return self._setups.build(tenant, version, engine, keys)

    async def publish(self, tenant: str, change: Change) -> Published:
        proposed = await self.propose(tenant, change)
        if self.gates and not change.force:
            live = await self._setups.refresh(tenant)
            for gate in self.gates:
                await gate(live, proposed)
        published = await self._db.write(_commit, tenant, proposed.version, change.keys)
        await self._setups.refresh(tenant)
        return published

    async def roll_back(
        self, tenant: str, number: int | None, *, origin: Origin, author: str = "", force: bool = False
    ) -> Published:
        """Publish an earlier version again, by default the one before the live one."""
        live = await self._db.read(versions.live, tenant)
        if number is None and live == versions.BUILT_IN:
            raise InvalidError("Nothing has been published yet, so there is nothing to roll back.")
        old = await self._db.read(versions.numbered, tenant, live.number - 1 if number is None else number)
        change = Change(
            text=old.text,
            origin=origin,
            file_name=f"version {old.number}",
            author=author,
            note=f"Rollback to version {old.number}",
            based_on=live.number,
            restores=old,
            force=force,
        )
        return await self.publish(tenant, change)


def _trusted(engine: "Engine", change: Change, live: Version) -> list[str]:
    """The addresses that need not be on the allow-list, because the operator wrote them."""
    if change.restores:
        return change.restores.trusted
    used = {connection.url for _, connection in engine.document.outside}
    return sorted(used if change.origin in _BY_THE_OPERATOR else used.intersection(live.trusted))


def _commit(connection: Connection, tenant: str, version: Version, keys: Keys) -> Published:
    versions.hold(connection, tenant, version.number - 1)
    secrets.store(connection, tenant, keys)
    live = versions.live(connection, tenant)
    is_new = (version.text, version.trusted) != (live.text, live.trusted)
    if is_new:
        versions.add(connection, tenant, version)
    published = Published(version if is_new else live, is_new)
    if version.origin == "file":
        versions.note_file(connection, tenant, published.version)
    return published
