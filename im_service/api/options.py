"""How the shop runs its desk: opening hours, guests and time limits."""

from typing import Any

from pydantic import BaseModel

from im_service.api.access import AnyStaff, Configurer, CurrentTenant, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import rest_router
from im_service.clock import now_ms
from im_service.tenant_options import TenantOptions

router = rest_router("", "Options")


class Shop(BaseModel):
    tenant: str
    guests: bool
    is_open: bool
    ai_enabled: bool


@router.get("/api/v1/im/shop")
async def shop(tenant: CurrentTenant, services: Service) -> Envelope[Shop]:
    """What a chat page needs to know before anyone has logged in."""
    options, policy = tenant.options, await services.assistant.policy(tenant.name)
    return ok(
        Shop(
            tenant=tenant.name,
            guests=options.guests,
            is_open=options.is_open(now_ms()),
            ai_enabled=policy.enabled,
        )
    )


@router.get("/admin/api/im/options")
async def get_options(who: AnyStaff) -> Envelope[TenantOptions]:
    return ok(who.tenant.options)


@router.put("/admin/api/im/options")
async def change_options(
    who: Configurer, services: Service, changes: dict[str, Any]
) -> Envelope[TenantOptions]:
    """Takes any of the options."""
    return ok((await services.tenants.change_options(who.tenant.name, changes)).options)
