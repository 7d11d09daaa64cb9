"""Calling an outside service: the key, the queue, retries, and failures in words of our own."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx
import pydantic

from pipelines.errors import ModelUnavailableError
from pipelines.models.slots import Slots

Shape = TypeVar("Shape")

_LARGEST_REPLY = 64 * 2**20
_LIVE_PAUSES = (0.1,)
_BACKGROUND_PAUSES = (0.5, 2.0, 5.0)
_HINTS = {
    400: "check the model's name and the account's credit",
    401: "check the key",
    402: "check the account's credit",
    403: "check the key",
    404: "check the address and the model's name",
    429: "it is over its rate limit",
}


class RefusedError(ModelUnavailableError):
    """The service answered with an error status. Its body may quote a key or a prompt, so it is not kept."""

    def __init__(self, service: str, status: int) -> None:
        hint = f"; {_HINTS[status]}" if status in _HINTS else ""
        super().__init__(f"The {service} service answered HTTP {status}{hint}.")
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    service: str  # how messages name it
    url: str
    timeout: float
    http: httpx.AsyncClient
    slots: Slots
    headers: Mapping[str, str] = field(repr=False)
    admit: Callable[[], Awaitable[None]]  # raises when the caller has used up its allowance

    async def call(self, body: Any, shape: pydantic.TypeAdapter[Shape], *, background: bool = False) -> Shape:
        async with self.open(body, background=background) as response:
            return self.parse(await self.read(response), shape)

    @asynccontextmanager
    async def open(self, body: Any, *, background: bool = False) -> AsyncIterator[httpx.Response]:
        """A successful response, not yet read. The time limit covers reading it."""
        await self.admit()
        try:
            async with self.slots.taken(background=background), asyncio.timeout(self.timeout):
                response = await self._send(body, _BACKGROUND_PAUSES if background else _LIVE_PAUSES)
                try:
                    yield response
                finally:
                    await response.aclose()
        except (TimeoutError, httpx.TimeoutException) as error:
            raise self.failure(f"did not answer within {self.timeout:g} s") from error
        except httpx.ConnectError as error:
            raise self.failure("cannot be reached; check its address") from error
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise self.failure("broke off its reply") from error

    async def read(self, response: httpx.Response) -> bytes:
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > _LARGEST_REPLY:
                raise self.failure("sent too large a reply")
        return bytes(content)

    def parse(self, content: str | bytes, shape: pydantic.TypeAdapter[Shape]) -> Shape:
        try:
            return shape.validate_json(content)
        except pydantic.ValidationError:
            raise self.failure("sent a reply of an unknown shape") from None

    def failure(self, what: str) -> ModelUnavailableError:
        return ModelUnavailableError(f"The {self.service} service {what}.")

    async def _send(self, body: Any, pauses: tuple[float, ...]) -> httpx.Response:
        for pause in pauses:
            try:
                return await self._send_once(body)
            except RefusedError as refusal:
                if refusal.status < 500 and refusal.status not in (408, 409, 429):
                    raise
            except (httpx.RemoteProtocolError, httpx.ReadError):
                pass  # The server closed a kept connection just as it was used again.
            await asyncio.sleep(pause)
        return await self._send_once(body)

    async def _send_once(self, body: Any) -> httpx.Response:
        request = self.http.build_request("POST", self.url, json=body, headers=self.headers)
        response = await self.http.send(request, stream=True)
        if not response.is_success:
            await response.aclose()
            raise RefusedError(self.service, response.status_code)
        return response
