"""Attachments' bytes, in the data folder or an S3-compatible store, under each tenant's name."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta

from obstore.store import LocalStore, S3Store

from im_service.errors import NotFoundError
from im_service.settings import Settings


class Files:
    def __init__(self, settings: Settings) -> None:
        self._store: LocalStore | S3Store
        if s3 := settings.s3:
            self._store = S3Store(
                s3.bucket,
                config={"endpoint": s3.endpoint} if s3.endpoint else None,
                region=s3.region,
                access_key_id=s3.access_key,
                secret_access_key=s3.secret_key.get_secret_value(),
                client_options={"allow_http": True},
                retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=10)},
            )
        else:
            self._store = LocalStore(settings.data_dir.resolve() / "attachments", mkdir=True)

    async def put(self, tenant: str, path: str, data: bytes) -> None:
        await self._store.put_async(f"{tenant}/{path}", data, use_multipart=False)

    async def get(self, tenant: str, path: str) -> memoryview:
        try:
            return memoryview(await (await self._store.get_async(f"{tenant}/{path}")).bytes_async())
        except FileNotFoundError as error:
            raise NotFoundError("There is no such file.") from error

    async def remove(self, tenant: str, paths: Iterable[str]) -> None:
        for path in paths:
            with suppress(FileNotFoundError):
                await self._store.delete_async(f"{tenant}/{path}")
