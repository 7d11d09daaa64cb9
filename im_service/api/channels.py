"""Outside channels: their events, their set-up, and links between identities."""

import asyncio
from typing import Any

from fastapi import Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from pydantic import BaseModel, Field

from im_service.api.access import Configurer, CurrentTenant, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import MIB, rest_router
from im_service.channels import adapter, identities
from im_service.channels.registry import PATH, ShownChannel, kinds
from im_service.errors import UnavailableError
from im_service.parsing import Id

router = rest_router("", "Channels")

_LARGEST_EVENT = 15 * MIB  # 10 MB of attachments, in base64


class NewChannel(BaseModel):
    kind: str
    settings: dict[str, Any]


class SignedLink(BaseModel):
    link: str = Field(
        description="A JWT with `purpose: link`, `user_id`, `channel_id`, `external_id` and `exp`."
    )


@router.get(PATH + "/{channel_id}", response_class=Response, summary="Verify a callback's address")
@router.post(PATH + "/{channel_id}", response_class=Response, max_body_size=_LARGEST_EVENT)
async def take_event(tenant: CurrentTenant, services: Service, request: Request, channel_id: Id) -> Response:
    """Each kind of channel has its own form and signature. Success means that the event is stored."""
    channel = await services.channels.adapter(tenant.name, channel_id)
    event = adapter.Request(request.method, request.query_params, request.headers, await request.body())
    try:
        async with asyncio.timeout(
            None if channel.answers_in_reply else services.settings.hub.acknowledge_seconds
        ):
            reply = await channel.receive(event)
    except TimeoutError:
        raise UnavailableError("The event was not stored in time; send it again.") from None
    return PlainTextResponse(reply) if isinstance(reply, str) else JSONResponse(reply)


@router.post("/api/v1/im/links")
async def link_identity(tenant: CurrentTenant, services: Service, signed: SignedLink) -> Envelope[None]:
    """The shop says that a channel's user is one of its customers."""
    link = identities.verified_link(tenant, signed.link)
    channel = await services.channels.adapter(tenant.name, link.channel_id)
    await services.desk.run(tenant.name, identities.link, channel.port.name, link)
    return ok(None)


@router.get("/admin/api/im/channels/kinds")
async def list_kinds(_: Configurer) -> Envelope[dict[str, Any]]:
    """The JSON Schema of each kind's settings."""
    return ok({name: kind.Settings.model_json_schema() for name, kind in kinds().items()})


@router.get("/admin/api/im/channels")
async def list_channels(who: Configurer, services: Service) -> Envelope[list[ShownChannel]]:
    return ok(await services.channels.all(who.tenant.name))


@router.post("/admin/api/im/channels")
async def add_channel(who: Configurer, services: Service, new: NewChannel) -> Envelope[ShownChannel]:
    return ok(await services.channels.add(who.tenant.name, new.kind, new.settings, is_trusted=False))


@router.delete("/admin/api/im/channels/{channel_id}")
async def remove_channel(who: Configurer, services: Service, channel_id: Id) -> Envelope[None]:
    await services.channels.remove(who.tenant.name, channel_id)
    return ok(None)
