"""The parts that commands and the server share. Heavy ones are built when first asked for."""

from contextlib import AsyncExitStack

from im_service.settings import Settings
from im_service.storage.database import Database
from im_service.tenants import Tenants


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.db = Database.open(settings.database_url, settings.data_dir)
        self.tenants = Tenants(self.db, settings)
        self._cleanup = AsyncExitStack()
        self._cleanup.callback(self.db.close)

    async def aclose(self) -> None:
        await self._cleanup.aclose()
