"""One HTTP call to a channel or a tool. Its address and its reply may hold keys, so no error quotes them."""

import asyncio
from typing import Any

import httpx

from im_service.hub.errands import ErrandError

_LARGEST_REPLY = 21 * 2**20
_WORTH_REPEATING = (408, 409, 425, 429)


async def fetch(
    http: httpx.AsyncClient, service: str, method: str, url: str, *, seconds: float = 10, **request: Any
) -> httpx.Response:
    try:
        async with asyncio.timeout(seconds), http.stream(method, url, **request) as response:
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _LARGEST_REPLY:
                    raise ErrandError(f"{service} sent too large a reply.", is_final=True)
    except TimeoutError:
        raise ErrandError(f"{service} did not answer within {seconds:g} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL):
        raise ErrandError(f"{service} cannot be reached.") from None
    kept = {name: response.headers.get(name, "") for name in ("content-type", "retry-after")}
    return httpx.Response(response.status_code, headers=kept, content=bytes(body))


def successful(service: str, response: httpx.Response) -> httpx.Response:
    if response.is_success:
        return response
    status, pause = response.status_code, response.headers["retry-after"]
    raise ErrandError(
        f"{service} answered HTTP {status}.",
        is_final=status < 500 and status not in _WORTH_REPEATING,
        retry_after=int(pause) if pause.isdecimal() else 0,
    )
