"""Who a channel's user is. Equal ids are two people, unless the shop signs that they are one."""

from typing import Literal

import jwt
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection, bindparam, func, select, update

from im_service.desk.ledger import IS_OPEN, Ledger
from im_service.desk.lifecycle import end
from im_service.desk.queueing import drain
from im_service.errors import UnauthenticatedError
from im_service.parsing import LARGEST_ID
from im_service.storage.database import Database
from im_service.storage.schema import upsert
from im_service.storage.tables.accounts import identities
from im_service.storage.tables.desk import sessions
from im_service.tenants import Tenant

_USER_ID = select(func.coalesce(identities.c.linked_user_id, -identities.c.id)).where(
    *(identities.c[name] == bindparam(name) for name in ("tenant", "source", "external_id"))
)


class Link(BaseModel, coerce_numbers_to_str=True):
    purpose: Literal["link"]
    user_id: int | None = Field(gt=0, le=LARGEST_ID)  # None undoes the link
    channel_id: int = Field(gt=0, le=LARGEST_ID)
    external_id: str = Field(pattern=r"^[^\x00]{1,128}$")
    exp: float


def verified_link(tenant: Tenant, token: str) -> Link:
    try:
        return Link.model_validate(jwt.decode(token, tenant.jwt_secret, ["HS256"], {"verify_iat": False}))
    except (jwt.InvalidTokenError, ValidationError) as error:
        raise UnauthenticatedError(
            "The link is not signed by this shop, has run out, or lacks a claim."
        ) from error


async def user_id_of(db: Database, tenant: str, channel: str, address: str) -> int:
    key = {"tenant": tenant, "source": channel, "external_id": address}
    known: int | None = await db.read(lambda connection: connection.scalar(_USER_ID, key))
    return known or await db.write(_enrol, key)


def _enrol(connection: Connection, key: dict[str, str]) -> int:
    connection.execute(upsert(connection, identities).values(key).on_conflict_do_nothing())
    return int(connection.execute(_USER_ID, key).scalar_one())


def link(ledger: Ledger, channel: str, signed: Link) -> None:
    key = {"tenant": ledger.tenant.name, "source": channel, "external_id": signed.external_id}
    before = _enrol(ledger.connection, key)
    ledger.connection.execute(update(identities).filter_by(**key).values(linked_user_id=signed.user_id))
    if _enrol(ledger.connection, key) != before:
        # What is still open was somebody else's, as far as we know.
        theirs = (
            select(sessions).filter_by(tenant=key["tenant"], user_id=before, channel=channel).where(IS_OPEN)
        )
        for session in ledger.sessions(theirs):
            end(ledger, session, reason="linked")
        drain(ledger)
