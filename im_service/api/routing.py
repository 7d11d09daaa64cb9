"""Two kinds of route. Both answer in the envelope, but LYShop's own report failures as HTTP 200."""

import time
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.types import Message

from im_service.api.access import Guard
from im_service.api.envelope import Envelope, failure
from im_service.api.refusals import refusal_for
from im_service.errors import InvalidError
from im_service.operating.metrics import REQUESTS
from im_service.parsing import parse_json

MIB = 2**20


def lyshop_router(prefix: str, tag: str) -> APIRouter:
    """For the routes that LYShop's front ends call."""
    never = {"description": "Not sent: a failure is HTTP 200 with a `code` other than 0."}
    return APIRouter(prefix=prefix, tags=[tag], route_class=_LyshopRoute, responses={"4XX": never})


def rest_router(prefix: str, tag: str) -> APIRouter:
    """For every other route: a failure's `code` is also its HTTP status."""
    refusal = {"model": Envelope[None], "description": "Refused; `msg` says why."}
    return APIRouter(prefix=prefix, tags=[tag], route_class=_Route, responses={"4XX": refusal})


def guards_of(dependant: Dependant) -> Iterator[Guard]:
    for dependency in dependant.dependencies:
        if isinstance(dependency.call, Guard):
            yield dependency.call
        yield from guards_of(dependency)


class _Route(APIRoute):
    def __init__(self, *args: Any, max_body_size: int | None = None, **kwargs: Any) -> None:
        # The framework's own limit answers in plain text, which LYShop's clients cannot show.
        self._body_limit = max_body_size or MIB
        super().__init__(*args, **kwargs)

    def refuse(self, code: int, message: str) -> Response:
        return failure(code, message, status=code)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, guards = super().get_route_handler(), list(guards_of(self.dependant))

        async def guarded(request: Request) -> Response:
            started, code = time.perf_counter(), 0
            try:
                for guard in guards:
                    await guard(request)
                if b"%00" in request.scope["query_string"] or "\0" in request.scope["path"]:
                    raise InvalidError("The address holds a NUL character.")
                return await handle(_BoundedRequest(request, self._body_limit))
            except Exception as error:
                code, reason = refusal_for(error, f"{request.method} {self.path}")
                return self.refuse(code, reason)
            finally:
                REQUESTS.labels(self.path, code).observe(time.perf_counter() - started)

        return guarded


class _LyshopRoute(_Route):
    def refuse(self, code: int, message: str) -> Response:
        return failure(400 if code == 413 else code, message, status=200)


class _BoundedRequest(Request):
    def __init__(self, request: Request, limit: int) -> None:
        too_large = HTTPException(413, f"The request is larger than {limit // MIB} MB.")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        received = 0

        async def receive() -> Message:
            nonlocal received
            message = await request.receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise too_large
            return message

        super().__init__(request.scope, receive)

    async def json(self) -> Any:
        try:
            return parse_json(await self.body())
        except InvalidError as error:
            raise HTTPException(400, str(error)) from error
