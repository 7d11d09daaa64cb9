"""Whether the service is up and ready, and its metrics."""

import asyncio
import secrets

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field
from sqlalchemy.exc import SQLAlchemyError

from im_service.api.access import Service
from im_service.api.routing import rest_router
from im_service.errors import UnauthenticatedError, UnavailableError

router = rest_router("", "Health")

_PATIENCE_SECONDS = 2


class Pong(BaseModel):
    pong: bool = True


class Ready(BaseModel):
    ready: bool = True
    redis: bool | None = Field(description="Null if there is none. The service works without.")


@router.get("/ping")
async def ping() -> Pong:
    return Pong()


@router.get("/ready")
async def readiness(services: Service) -> Ready:
    """503 while the database does not answer."""
    try:
        await asyncio.wait_for(services.tenants.names(), _PATIENCE_SECONDS)
    except (TimeoutError, SQLAlchemyError):
        raise UnavailableError("The database does not answer.") from None
    return Ready(redis=await services.shared.is_there() if services.shared else None)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(services: Service, request: Request) -> Response:
    """For Prometheus. It needs the settings' `metrics_token`, or with none a caller on this machine."""
    if token := services.settings.metrics_token:
        expected = f"Bearer {token.get_secret_value()}".encode()
        is_allowed = secrets.compare_digest(request.headers.get("authorization", "").encode(), expected)
    else:
        is_local = request.client is not None and request.client.host in ("127.0.0.1", "::1")
        is_allowed = is_local and not {"x-forwarded-for", "origin"} & set(request.headers)
    if not is_allowed:
        raise UnauthenticatedError("The metrics need the settings' metrics_token.")
    return Response(await asyncio.to_thread(generate_latest), media_type=CONTENT_TYPE_LATEST)
