"""JWTs in LYShop's form, signed with the tenant's secret."""

import time
import warnings
from typing import Any

import jwt
from pydantic import BaseModel, ValidationError
from sqlalchemy import Connection, select

from im_service.accounts.identity import CONFIG, KNOWLEDGE, MANAGE, REPLY, VIEW, Identity, Role, Source
from im_service.errors import UnauthenticatedError
from im_service.parsing import Id
from im_service.storage.database import Database
from im_service.storage.tables.accounts import identities
from im_service.tenants import Tenant

ACCOUNT_ROLES = {
    "admin": frozenset({VIEW, REPLY, MANAGE, KNOWLEDGE, CONFIG}),
    "manager": frozenset({VIEW, REPLY, MANAGE, KNOWLEDGE}),
    "agent": frozenset({VIEW, REPLY}),
    "editor": frozenset({VIEW, KNOWLEDGE}),
}
WEEK_HOURS = 168

# The shop chooses its secret, and a warning on every request would not lengthen it.
warnings.filterwarnings("ignore", category=jwt.InsecureKeyLengthWarning)


class _Claims(BaseModel):
    user_id: Id
    role: Role
    exp: float
    perms: frozenset[str] | None = None
    # Only our own tokens have these.
    tenant: str | None = None
    source: Source = "shop"
    version: int = 0
    instance: int = 0  # another data folder may share the secret, but its guests and accounts are others


def issue(tenant: Tenant, user_id: int, role: Role, *, hours: float = WEEK_HOURS, **claims: Any) -> str:
    now = int(time.time())
    standard = {"user_id": user_id, "role": role, "iat": now, "exp": now + round(hours * 3600)}
    if "source" in claims:
        claims["instance"] = tenant.created_at
    return jwt.encode({**standard, "tenant": tenant.name, **claims}, tenant.jwt_secret, "HS256")


async def verify(db: Database, tenant: Tenant, token: str) -> Identity:
    refusal = UnauthenticatedError("invalid token")
    try:
        # The shop's clock may run ahead of ours, so `iat` proves nothing.
        signed = jwt.decode(token, tenant.jwt_secret, ["HS256"], {"verify_iat": False})
        claims = _Claims.model_validate(signed)
    except (jwt.InvalidTokenError, ValidationError) as error:
        raise refusal from error
    is_from_here = claims.user_id > 0 if claims.source == "shop" else claims.instance == tenant.created_at
    if claims.tenant not in (None, tenant.name) or not is_from_here:
        raise refusal
    if claims.source == "guest" and not tenant.options.guests:
        raise refusal
    perms = claims.perms or frozenset()
    if claims.source == "account":
        if (role := await db.read(_account_role, tenant.name, claims)) is None:
            raise refusal
        perms = ACCOUNT_ROLES[role]
    return Identity(tenant, claims.user_id, claims.role, perms, claims.source, claims.exp)


def _account_role(connection: Connection, tenant: str, claims: _Claims) -> str | None:
    account = identities.c
    role: str | None = connection.scalar(
        select(account.role).where(
            account.tenant == tenant, account.id == -claims.user_id, account.token_version == claims.version
        )
    )
    return role
