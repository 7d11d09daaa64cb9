"""The parts that commands and the server share. Heavy ones are built when first asked for."""

from contextlib import AsyncExitStack
from functools import cached_property
from typing import TYPE_CHECKING

from im_service.settings import Settings
from im_service.storage.database import Database
from im_service.tenants import Tenants

if TYPE_CHECKING:
    from im_service.assistant.addresses import Addresses
    from im_service.assistant.service import Assistant
    from im_service.catalog.service import Catalogs
    from im_service.knowledge.service import Knowledge


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database.open(settings.database_url, settings.data_dir)
        self.tenants = Tenants(self.db, settings)
        self._cleanup = AsyncExitStack()
        self._cleanup.callback(self.db.close)

    @cached_property
    def addresses(self) -> "Addresses":
        from im_service.assistant.addresses import Addresses

        return Addresses(self.settings.allowed_addresses)

    @cached_property
    def assistant(self) -> "Assistant":
        from im_service.assistant.service import Assistant

        assistant = Assistant(self)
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

    async def aclose(self) -> None:
        await self._cleanup.aclose()
