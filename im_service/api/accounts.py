"""Signing in, staff accounts and guests."""

from fastapi import Request
from pydantic import BaseModel, Field

from im_service.accounts.guests import admit_guest, guest_token
from im_service.accounts.identity import REPLY, Identity, Source
from im_service.accounts.staff_accounts import Account, StaffAccounts, link_path
from im_service.accounts.tokens import ACCOUNT_ROLES
from im_service.api.access import AnyStaff, BaseUrl, CurrentTenant, Customer, Manager, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import rest_router
from im_service.desk import presence
from im_service.errors import ForbiddenError, InvalidError, UnauthenticatedError
from im_service.parsing import Id
from im_service.services import Services

router = rest_router("", "Accounts")

_Password = Field(default=None, max_length=256)


class Login(BaseModel):
    username: str = Field(max_length=64)
    password: str = Field(max_length=256)


class LinkLogin(BaseModel):
    code: str = Field(max_length=64)
    password: str | None = _Password


class PasswordChange(BaseModel):
    current_password: str = Field(
        default="", max_length=256, description="Not needed while the account has none."
    )
    password: str = Field(max_length=256)


class NewAccount(BaseModel):
    username: str
    role: str = Field(default="agent", description=", ".join(ACCOUNT_ROLES))
    password: str | None = _Password


class AccountChange(BaseModel):
    role: str | None = None
    password: str | None = _Password


class Token(BaseModel):
    token: str


class Guest(Token):
    user_id: int


class Link(BaseModel):
    link: str


class Me(BaseModel):
    admin_id: int
    source: Source
    perms: list[str]
    account: Account | None


async def _limit_by_address(services: Services, request: Request, what: str, per_minute: int) -> None:
    await services.limits.require(f"{what}:{request.client.host if request.client else ''}", per_minute)


def _may_grant(who: Identity, role: str | None) -> None:
    if not all(who.can(permission) for permission in ACCOUNT_ROLES.get(role or "", ())):
        raise ForbiddenError(f"The role '{role}' has permissions that you lack.")


async def _managed(services: Services, who: Identity, admin_id: int) -> tuple[StaffAccounts, Account]:
    accounts = StaffAccounts(services.db, who.tenant)
    account = await accounts.find(admin_id=admin_id)
    _may_grant(who, account.role)
    if admin_id == who.user_id:
        raise InvalidError("Ask a colleague to change your own account.")
    return accounts, account


@router.post("/api/v1/im/guest")
async def new_guest(tenant: CurrentTenant, services: Service, request: Request) -> Envelope[Guest]:
    """A token for a new anonymous shopper, if the shop takes guests."""
    await _limit_by_address(
        services, request, f"guests:{tenant.name}", services.settings.limits.guests_per_address
    )
    user_id = await admit_guest(services.db, tenant)
    return ok(Guest(token=guest_token(tenant, user_id), user_id=user_id))


@router.post("/api/v1/im/guest/renew")
async def renew_guest(who: Customer) -> Envelope[Guest]:
    if who.source != "guest":
        raise InvalidError("Only a guest's token is renewed here.")
    return ok(Guest(token=guest_token(who.tenant, who.user_id), user_id=who.user_id))


@router.post("/admin/api/im/login")
async def log_in(tenant: CurrentTenant, services: Service, request: Request, login: Login) -> Envelope[Token]:
    limits = services.settings.limits
    await _limit_by_address(services, request, "logins", limits.logins_per_address)
    await services.limits.require(f"logins:{tenant.name}:name:{login.username.casefold()}", limits.logins)
    return ok(Token(token=await StaffAccounts(services.db, tenant).sign_in(login.username, login.password)))


@router.post("/admin/api/im/login/link")
async def log_in_by_link(
    tenant: CurrentTenant, services: Service, request: Request, login: LinkLogin
) -> Envelope[Token]:
    """Use a one-time link's code, and set a password if one is given."""
    await _limit_by_address(services, request, "logins", services.settings.limits.logins_per_address)
    return ok(Token(token=await StaffAccounts(services.db, tenant).redeem(login.code, login.password)))


@router.get("/admin/api/im/me")
async def me(who: AnyStaff, services: Service) -> Envelope[Me]:
    account = (
        await StaffAccounts(services.db, who.tenant).find(admin_id=who.user_id)
        if who.source == "account"
        else None
    )
    perms = sorted(filter(who.can, ACCOUNT_ROLES["admin"]))
    return ok(Me(admin_id=who.user_id, source=who.source, perms=perms, account=account))


@router.put("/admin/api/im/me/password")
async def change_own_password(who: AnyStaff, services: Service, change: PasswordChange) -> Envelope[Token]:
    """Every earlier token of the account stops working."""
    await services.limits.require(f"logins:{who.key}", services.settings.limits.logins)
    accounts = StaffAccounts(services.db, who.tenant)
    account = await accounts.find(admin_id=who.user_id)
    if account.has_password:
        try:
            await accounts.sign_in(account.username, change.current_password)
        except UnauthenticatedError as error:
            raise InvalidError("The current password is wrong.") from error
    return ok(Token(token=await accounts.change(account, password=change.password)))


@router.get("/admin/api/im/accounts")
async def list_accounts(who: Manager, services: Service) -> Envelope[list[Account]]:
    return ok(await StaffAccounts(services.db, who.tenant).all())


@router.post("/admin/api/im/accounts")
async def add_account(who: Manager, services: Service, new: NewAccount) -> Envelope[Account]:
    _may_grant(who, new.role)
    return ok(await StaffAccounts(services.db, who.tenant).add(new.username, new.role, new.password))


@router.put("/admin/api/im/accounts/{admin_id}")
async def change_account(
    who: Manager, services: Service, admin_id: Id, change: AccountChange
) -> Envelope[None]:
    """It also signs the account out everywhere."""
    accounts, account = await _managed(services, who, admin_id)
    _may_grant(who, change.role)
    await accounts.change(account, role=change.role, password=change.password)
    if change.role and REPLY not in ACCOUNT_ROLES[change.role]:
        await services.desk.run(who.tenant.name, presence.dismiss, admin_id)
    return ok(None)


@router.post("/admin/api/im/accounts/{admin_id}/link")
async def make_link(who: Manager, services: Service, base_url: BaseUrl, admin_id: Id) -> Envelope[Link]:
    """A link that signs the account in once, within a day."""
    accounts, account = await _managed(services, who, admin_id)
    return ok(Link(link=base_url + link_path(await accounts.make_link_code(account))))


@router.delete("/admin/api/im/accounts/{admin_id}")
async def remove_account(who: Manager, services: Service, admin_id: Id) -> Envelope[None]:
    accounts, account = await _managed(services, who, admin_id)
    await accounts.remove(account)
    await services.desk.run(who.tenant.name, presence.dismiss, admin_id)
    return ok(None)
