"""The application: its routes, and the jobs that run beside them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from im_service.api import (
    accounts,
    channels,
    charts,
    config,
    connections,
    customer,
    dead_letters,
    files,
    health,
    knowledge,
    knowledge_files,
    options,
    pages,
    pipeline,
    privacy,
    products,
    quality,
    replies,
    reports,
    sessions,
    socket,
    staff,
    suggestions,
)
from im_service.api.envelope import failure
from im_service.api.middleware import AllowAnyOrigin, ChooseTenant
from im_service.errors import InvalidError
from im_service.jobs import Job, every, running
from im_service.operating import metrics
from im_service.operating.retention import apply_retention
from im_service.services import Services

ROUTERS: list[APIRouter] = [
    health.router,
    socket.router,
    customer.lyshop,
    customer.router,
    sessions.lyshop,
    sessions.router,
    files.lyshop,
    files.router,
    staff.lyshop,
    staff.router,
    replies.lyshop,
    replies.router,
    reports.lyshop,
    charts.router,
    accounts.router,
    channels.router,
    dead_letters.router,
    options.router,
    privacy.router,
    pages.router,
    config.router,
    connections.router,
    pipeline.router,
    quality.router,
    suggestions.router,
    knowledge_files.import_router,
    knowledge_files.router,
    knowledge.progress_router,
    knowledge.router,  # after the others, whose paths would read as its ids
    products.router,
]


def background_jobs(services: Services) -> list[Job]:
    jobs: list[Job] = [
        services.hub.run,
        every(5, services.desk.sweep),
        every(5, services.web.vouch_for_staff),
        every(1, services.web.save_all_deliveries),
        services.assistant.run,
        services.knowledge.run,
        services.catalog.run,
        every(3600, partial(apply_retention, services)),
    ]
    if shared := services.shared:
        jobs += [shared.send, partial(shared.listen, services.fanout.hear)]
    return jobs


@asynccontextmanager
async def _lifespan(services: Services) -> AsyncIterator[None]:
    async with AsyncExitStack() as stack:
        services.desk.after_commit.append(metrics.count)
        if services.settings.otlp_endpoint:
            from im_service.operating.spans import Spans

            spans = Spans(services.settings.otlp_endpoint)
            services.desk.after_commit.append(spans.record)
            stack.push_async_callback(asyncio.to_thread, spans.close)
        await stack.enter_async_context(running(background_jobs(services)))
        yield


def create_app(services: Services) -> FastAPI:
    if services.settings.otlp_endpoint and not _has_otel():
        raise InvalidError("otlp_endpoint needs the extra: `uv sync --extra otel`.")
    app = FastAPIOffline(
        title="Replydesk",
        version=version("replydesk"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        strict_content_type=False,
        # Its spans would hold each socket's address, and so its token.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={HTTPException: _no_such_route},
        lifespan=lambda _: _lifespan(services),
    )
    app.state.services = services
    for router in ROUTERS:
        app.include_router(router)
    app.add_middleware(ChooseTenant, hosts=services.settings.hosts)
    app.add_middleware(AllowAnyOrigin)
    return app


def _has_otel() -> bool:
    try:
        return find_spec("opentelemetry.exporter.otlp") is not None
    except ModuleNotFoundError:
        return False


async def _no_such_route(_request: Request, error: HTTPException) -> Response:
    response = failure(error.status_code, error.detail, status=error.status_code)
    response.headers.update(error.headers or {})
    return response
