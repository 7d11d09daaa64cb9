"""The parts that commands and the server share. Heavy ones are built when first asked for."""

import uuid
from contextlib import AsyncExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING

from im_service.limits import Limits
from im_service.settings import Settings
from im_service.storage.database import Database
from im_service.tenants import Tenants

if TYPE_CHECKING:
    from im_service.assistant.addresses import Addresses
    from im_service.assistant.service import Assistant
    from im_service.catalog.service import Catalogs
    from im_service.channels.registry import Channels
    from im_service.channels.web.channel import WebChannel
    from im_service.channels.web.fanout import Fanout
    from im_service.desk.desk import Desk
    from im_service.hub.hub import Hub
    from im_service.knowledge.service import Knowledge
    from im_service.operating.shared import Shared
    from im_service.storage.files import Files


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database.open(settings.database_url, settings.data_dir)
        self.tenants = Tenants(self.db, settings)
        self.node = uuid.uuid4().hex  # names this process in leases and presence
        self._cleanup = AsyncExitStack()
        self._cleanup.callback(self.db.close)

    @cached_property
    def shared(self) -> "Shared | None":
        if not self.settings.redis_url:
            return None
        from im_service.operating.shared import Shared

        shared = Shared(self.settings.redis_url, self.tenants.installation, self.node)
        self._cleanup.push_async_callback(shared.aclose)
        return shared

    @cached_property
    def limits(self) -> Limits:
        return Limits(self.shared)

    @cached_property
    def addresses(self) -> "Addresses":
        from im_service.assistant.addresses import Addresses

        return Addresses(self.settings.allowed_addresses)

    @cached_property
    def assistant(self) -> "Assistant":
        from im_service.assistant.service import Assistant
        from im_service.quality.trials import refuse_regression

        assistant = Assistant(self)
        assistant.publisher.gates.append(partial(refuse_regression, self))
        self._cleanup.push_async_callback(assistant.aclose)
        return assistant

    @cached_property
    def knowledge(self) -> "Knowledge":
        from im_service.knowledge.service import Knowledge

        knowledge = Knowledge(self.db, self.assistant.embedder, self.assistant.qdrant)
        self._cleanup.push_async_callback(knowledge.aclose)
        return knowledge

    @cached_property
    def catalog(self) -> "Catalogs":
        from im_service.catalog.service import Catalogs

        return Catalogs(self.db)

    @cached_property
    def desk(self) -> "Desk":
        from im_service.desk.desk import Desk

        desk = Desk(self.db, self.tenants)
        desk.after_commit.append(
            lambda ledger: self.fanout.look(ledger.tenant.name) if ledger.announced else None
        )
        self._cleanup.push_async_callback(desk.finish)
        return desk

    @cached_property
    def fanout(self) -> "Fanout":
        from im_service.channels.web.fanout import Fanout

        return Fanout(self.db, self.tenants, self.shared)

    @cached_property
    def hub(self) -> "Hub":
        from im_service.hub.hub import Hub

        return Hub(self)

    @cached_property
    def web(self) -> "WebChannel":
        from im_service.channels.web.channel import WebChannel

        return WebChannel(self)

    @cached_property
    def channels(self) -> "Channels":
        from im_service.channels.registry import Channels

        return Channels(self)

    @cached_property
    def files(self) -> "Files":
        from im_service.storage.files import Files

        return Files(self.settings)

    async def aclose(self) -> None:
        await self._cleanup.aclose()
