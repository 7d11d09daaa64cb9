"""Shoppers who chat without a shop's token."""

import uuid

from sqlalchemy import insert

from im_service.accounts.tokens import issue
from im_service.errors import ForbiddenError
from im_service.storage.database import Database
from im_service.storage.tables.accounts import identities
from im_service.tenants import Tenant

_GUEST_HOURS = 30 * 24


async def admit_guest(db: Database, tenant: Tenant) -> int:
    if not tenant.options.guests:
        raise ForbiddenError("This shop does not take guests; log in first.")
    new = insert(identities).values(tenant=tenant.name, source="guest", external_id=uuid.uuid4().hex)
    row_id: int = await db.write(
        lambda connection: connection.execute(new.returning(identities.c.id)).scalar_one()
    )
    return -row_id


def guest_token(tenant: Tenant, user_id: int) -> str:
    return issue(tenant, user_id, "user", hours=_GUEST_HOURS, source="guest")
