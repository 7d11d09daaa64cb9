"""Publishing `tenants/<name>/pipeline.yaml` when its content changes."""

import asyncio
import logging
from collections import defaultdict
from pathlib import Path

from im_service.assistant import versions
from im_service.assistant.connections import MissingSecretError
from im_service.assistant.publishing import Change, Publisher
from im_service.assistant.versions import ConflictError
from im_service.errors import InvalidError, NotFoundError
from im_service.storage.database import Database
from im_service.tenants import Tenants
from pipelines.errors import ReplydeskError

logger = logging.getLogger(__name__)

_FILE = "pipeline.yaml"
# Polled, because change events miss a folder made later, a swapped link and most mounted volumes.
_POLL_SECONDS = 0.25
_LARGEST_FILE = 2**20


def read_pipeline(path: Path) -> str:
    if path.stat().st_size > _LARGEST_FILE:
        raise InvalidError(f"{path} is too large to be a pipeline file.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidError(f"{path} must be saved as UTF-8.") from None


class TenantFiles:
    def __init__(self, folder: Path, db: Database, tenants: Tenants, publisher: Publisher) -> None:
        self._folder = folder
        self._db = db
        self._tenants = tenants
        self._publisher = publisher
        self._publishing: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.problems: dict[str, str] = {}  # why a tenant's file, as it stands, is not published

    def path_of(self, tenant: str) -> Path:
        return self._folder / tenant / _FILE

    async def watch(self) -> None:
        earlier: dict[str, object] = {}
        handled: dict[str, object] = {}
        while True:
            stamps = await asyncio.to_thread(self._stamps)
            for tenant, stamp in stamps.items():
                # The first lines of a file that is still being written may be a valid pipeline.
                if stamp == earlier.get(tenant) != handled.get(tenant) and await self.sync(tenant):
                    handled[tenant] = stamp
            for tenant in earlier.keys() - stamps.keys():
                self.problems.pop(tenant, None)
            earlier = stamps
            await asyncio.sleep(_POLL_SECONDS)

    async def sync(self, tenant: str) -> bool:
        """Publish the file if it has changed. False if the same file is worth another try."""
        try:
            async with self._publishing[tenant]:
                await self._publish(tenant)
        except FileNotFoundError:
            pass
        except ConflictError:
            return False
        except Exception as error:
            foreseen = isinstance(error, ReplydeskError | OSError)
            problem = str(error) if foreseen else "An internal error occurred."
            if self.problems.get(tenant) != problem:
                logger.error("%s was not published: %s", self.path_of(tenant), problem, exc_info=not foreseen)
            self.problems[tenant] = problem
            return foreseen and not isinstance(error, MissingSecretError | NotFoundError | OSError)
        self.problems.pop(tenant, None)
        return True

    async def _publish(self, tenant: str) -> None:
        await self._tenants.get(tenant)
        path = self.path_of(tenant)
        text = await asyncio.to_thread(read_pipeline, path)
        live, (last_text, last_number) = await self._db.read(
            lambda connection: (
                versions.live(connection, tenant),
                versions.last_from_file(connection, tenant),
            )
        )
        if text == last_text:
            return
        change = Change(text=text, origin="file", file_name=_FILE, based_on=live.number)
        published = await self._publisher.publish(tenant, change)
        if published.is_new and live.number != last_number:
            logger.warning(
                "%s is live as version %d. It replaces version %d, which came from the %s and not from this "
                "file; `replydesk pipeline rollback` brings that back.",
                *(path, published.version.number, live.number, live.origin),
            )
        elif published.is_new:
            logger.info("%s is live as version %d.", path, published.version.number)

    def _stamps(self) -> dict[str, object]:
        stamps: dict[str, object] = {}
        for path in self._folder.glob(f"*/{_FILE}"):
            try:
                status = path.stat()
            except OSError:  # an editor is replacing it
                continue
            stamps[path.parent.name] = (status.st_ino, status.st_size, status.st_mtime_ns)
        return stamps
