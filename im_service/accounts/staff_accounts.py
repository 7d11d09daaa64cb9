"""Staff accounts, for a shop with no back end to issue tokens."""

import asyncio
import hashlib
import re
import secrets
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from pwdlib import PasswordHash
from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from im_service.accounts.tokens import ACCOUNT_ROLES, issue
from im_service.clock import now_ms
from im_service.errors import InvalidError, NotFoundError, UnauthenticatedError
from im_service.storage.database import Database
from im_service.storage.schema import upsert
from im_service.storage.tables.accounts import identities
from im_service.tenants import Tenant

SHORTEST_PASSWORD = 8
_USERNAME = re.compile(r"[\w.@+-]{1,64}")
_LINK_LIFE_MS = 24 * 3_600_000

_hasher = PasswordHash.recommended()
# Each hash takes 64 MB and a core, so a flood of logins waits in one line and spares the chats.
_hashing = ThreadPoolExecutor(1, "passwords")


@dataclass(frozen=True, slots=True)
class Account:
    admin_id: int
    username: str
    role: str
    has_password: bool


def list_accounts(connection: Connection, tenant: str) -> list[Account]:
    return [
        _account(row)
        for row in connection.execute(select(identities).where(_of(tenant)).order_by(identities.c.id))
    ]


class StaffAccounts:
    def __init__(self, db: Database, tenant: Tenant) -> None:
        self._db = db
        self._tenant = tenant

    async def all(self) -> list[Account]:
        return await self._db.read(list_accounts, self._tenant.name)

    async def find(self, *, username: str = "", admin_id: int = 0) -> Account:
        for account in await self.all():
            if account.username == username.casefold() or account.admin_id == admin_id:
                return account
        raise NotFoundError("There is no such account.")

    async def add(self, username: str, role: str, password: str | None = None) -> Account:
        if not _USERNAME.fullmatch(username):
            raise InvalidError("A user name is up to 64 letters, digits and . @ + - _ signs.")
        values = {"tenant": self._tenant.name, "source": "account", "external_id": username.casefold()}
        values |= await _changes(role, password)

        def add(connection: Connection) -> Row[Any] | None:
            new = upsert(connection, identities).values(values).on_conflict_do_nothing()
            return connection.execute(new.returning(identities)).first()

        if (row := await self._db.write(add)) is None:
            raise InvalidError(f"The account '{username}' exists already.")
        return _account(row)

    async def change(self, account: Account, *, role: str | None = None, password: str | None = None) -> str:
        """Signs the account out everywhere, and gives a token for signing it in again."""
        revoked = {"token_version": identities.c.token_version + 1, "link_hash": None}
        return self._token(
            await self._update(identities.c.id == -account.admin_id, revoked | await _changes(role, password))
        )

    async def remove(self, account: Account) -> None:
        removal = delete(identities).where(_of(self._tenant.name), identities.c.id == -account.admin_id)
        await self._db.write(lambda connection: connection.execute(removal).close())

    async def sign_in(self, username: str, password: str) -> str:
        query = select(identities).where(
            _of(self._tenant.name), identities.c.external_id == username.casefold()
        )
        row = await self._db.read(lambda connection: connection.execute(query).first())
        if row is None or not row.password_hash:
            await _hash(password)  # so that the time taken does not tell which names exist
        elif await asyncio.wrap_future(_hashing.submit(_hasher.verify, password, row.password_hash)):
            return self._token(row)
        raise UnauthenticatedError("The user name or the password is wrong.")

    async def make_link_code(self, account: Account) -> str:
        """A code that signs in once, within a day. It replaces any earlier one."""
        code = secrets.token_urlsafe(24)
        link = {"link_hash": _digest(code), "link_expires_at": now_ms() + _LINK_LIFE_MS}
        await self._update(identities.c.id == -account.admin_id, link)
        return code

    async def redeem(self, code: str, password: str | None) -> str:
        valid = (identities.c.link_hash == _digest(code)) & (identities.c.link_expires_at > now_ms())
        changes = {"link_hash": None} | await _changes(None, password)
        if password:
            changes["token_version"] = identities.c.token_version + 1
        try:
            return self._token(await self._update(valid, changes))
        except NotFoundError as error:
            raise UnauthenticatedError("This link has been used or has expired.") from error

    async def _update(self, which: ColumnElement[bool], values: dict[str, Any]) -> Row[Any]:
        change = update(identities).where(_of(self._tenant.name), which).values(values).returning(identities)
        if (row := await self._db.write(lambda connection: connection.execute(change).first())) is None:
            raise NotFoundError("There is no such account.")
        return row

    def _token(self, row: Row[Any]) -> str:
        perms = sorted(ACCOUNT_ROLES[row.role])
        return issue(self._tenant, -row.id, "admin", perms=perms, source="account", version=row.token_version)


def link_path(code: str) -> str:
    """The code stands after the #, which a browser sends to no server or log."""
    return f"/admin#link={code}"


async def _changes(role: str | None, password: str | None) -> dict[str, Any]:
    if role is not None and role not in ACCOUNT_ROLES:
        raise InvalidError(f"The role must be one of {', '.join(ACCOUNT_ROLES)}.")
    if password is not None and len(password) < SHORTEST_PASSWORD:
        raise InvalidError(f"A password needs at least {SHORTEST_PASSWORD} characters.")
    return ({"role": role} if role else {}) | ({"password_hash": await _hash(password)} if password else {})


async def _hash(password: str) -> str:
    return await asyncio.wrap_future(_hashing.submit(_hasher.hash, password))


def _digest(code: str) -> str:
    return hashlib.sha256(code.encode()).hexdigest()


def _of(tenant: str) -> ColumnElement[bool]:
    return (identities.c.tenant == tenant) & (identities.c.source == "account")


def _account(row: Row[Any]) -> Account:
    return Account(-row.id, row.external_id, row.role, bool(row.password_hash))
