"""The console's page of outside services and their keys."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from im_service.api.access import Configurer, Service
from im_service.api.config import Probe
from im_service.api.envelope import Envelope, ok
from im_service.api.pipeline import NowLive
from im_service.api.routing import rest_router
from im_service.assistant import changes, secrets
from im_service.assistant.probes import Probed, probe
from im_service.clock import rfc3339

router = rest_router("/admin/api/im", "Connections")

Kind = Literal[Probed, "qdrant"]


class ShownConnection(BaseModel):
    kind: str
    details: dict[str, Any] | None = Field(description="As the tenant's pipeline gives them.")
    in_use: Literal["tenant", "operator", "none"] = Field(description="Whose connection is called.")


class ConnectionChange(BaseModel):
    details: dict[str, Any] = Field(description="As under `connections` in a pipeline file.")
    key: str = Field("", description="A new key, stored for this connection's address.")


class NewSecret(BaseModel):
    url: str
    key: str


class ShownSecret(BaseModel):
    name: str
    url: str
    updated_at: str


@router.get("/connections")
async def list_connections(who: Configurer, services: Service) -> Envelope[list[ShownConnection]]:
    setup = await services.assistant.newest(who.tenant.name)
    shown = []
    for kind, own in setup.engine.document.connections:
        used = getattr(setup.granted.connections, kind)
        shown.append(
            ShownConnection(
                kind=kind,
                details=own and own.model_dump(mode="json", exclude_unset=True),
                in_use="none" if used is None else "tenant" if used is own else "operator",
            )
        )
    return ok(shown)


@router.put("/connections/{kind}")
async def set_connection(
    who: Configurer, services: Service, kind: Kind, change: ConnectionChange
) -> Envelope[NowLive]:
    """Publish the live pipeline with this connection in place of its own."""
    published = await changes.set_connection(
        services.assistant, who.tenant.name, kind, change.details, change.key, str(who.user_id)
    )
    return ok(NowLive.of(published))


@router.delete("/connections/{kind}")
async def remove_connection(who: Configurer, services: Service, kind: Kind) -> Envelope[NowLive]:
    published = await changes.set_connection(
        services.assistant, who.tenant.name, kind, None, "", str(who.user_id)
    )
    return ok(NowLive.of(published))


@router.post("/connections/{kind}/test")
async def try_connection(who: Configurer, services: Service, kind: Probed) -> Envelope[Probe]:
    setup = await services.assistant.live(who.tenant.name)
    return ok(Probe(reply=await probe(setup.clients, kind, f"staff:{who.user_id}")))


@router.get("/secrets")
async def list_secrets(who: Configurer, services: Service) -> Envelope[list[ShownSecret]]:
    """Names and addresses. No route gives a key back."""
    stored = await services.db.read(secrets.listed, who.tenant.name)
    zone = who.tenant.zone
    return ok(
        [
            ShownSecret(name=each.name, url=each.url, updated_at=rfc3339(each.updated_at, zone))
            for each in stored
        ]
    )


@router.put("/secrets/{name}")
async def set_secret(who: Configurer, services: Service, name: str, secret: NewSecret) -> Envelope[None]:
    await services.db.write(secrets.store, who.tenant.name, secrets.checked_key(name, secret.url, secret.key))
    await services.assistant.newest(who.tenant.name)
    return ok(None)


@router.delete("/secrets/{name}")
async def remove_secret(who: Configurer, services: Service, name: str) -> Envelope[None]:
    await services.db.write(secrets.remove, who.tenant.name, name)
    await services.assistant.newest(who.tenant.name)
    return ok(None)
