"""What a route asks for in its signature: the services, the tenant, and a caller with a right."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from starlette.requests import HTTPConnection

from im_service.accounts.identity import CONFIG, KNOWLEDGE, MANAGE, REPLY, VIEW, Identity, Role
from im_service.accounts.tokens import verify
from im_service.errors import ForbiddenError, UnauthenticatedError
from im_service.services import Services
from im_service.tenants import Tenant
from pipelines.language import Language

_REFUSALS = {
    "missing": {"zh": "请先登录", "en": "Please log in first"},
    "invalid": {"zh": "Token无效或已过期", "en": "The token is invalid or has expired"},
    "forbidden": {"zh": "无权限", "en": "Permission denied"},
}


async def services_of(connection: HTTPConnection) -> Services:
    services: Services = connection.app.state.services
    return services


async def tenant_of(connection: HTTPConnection) -> Tenant:
    return await (await services_of(connection)).tenants.get(connection.scope["tenant"])


def language_tagged(tag: str) -> Language:
    return "en" if tag.lower().startswith("en") else "zh"


async def language_asked(connection: HTTPConnection) -> Language:
    return language_tagged(
        connection.query_params.get("lang") or connection.headers.get("accept-language", "")
    )


async def base_url_of(connection: HTTPConnection) -> str:
    """Where this caller reaches the tenant, with no slash at the end."""
    settings, url = (await services_of(connection)).settings, connection.url
    origin = f"{'https' if url.is_secure else 'http'}://{url.netloc}"
    if settings.public_url and url.hostname not in settings.hosts:
        origin = settings.public_url.rstrip("/")
    return f"{origin}{connection.scope.get('root_path', '')}"


class Guard(HTTPBearer):
    """Admits one role, with a permission if one is named. Routes run it before they read the body."""

    def __init__(self, role: Role, permission: str | None = None) -> None:
        super().__init__(scheme_name="token", bearerFormat="JWT", auto_error=False)
        self.role = role
        self.permission = permission

    async def __call__(self, request: Request) -> Identity:  # type: ignore[override]
        language = await language_asked(request)
        if "identity" not in request.scope:
            request.scope["identity"] = await self._identify(request, language)
        identity: Identity = request.scope["identity"]
        if identity.role != self.role:
            raise ForbiddenError(_REFUSALS["forbidden"][language])
        if self.permission and not identity.can(self.permission):
            raise ForbiddenError(f"{_REFUSALS['forbidden'][language]}: {self.permission}")
        return identity

    async def _identify(self, request: Request, language: Language) -> Identity:
        services, tenant = await services_of(request), await tenant_of(request)
        if (bearer := await super().__call__(request)) is None:
            raise UnauthenticatedError(_REFUSALS["missing"][language])
        try:
            identity = await verify(services.db, tenant, bearer.credentials)
        except UnauthenticatedError as error:
            raise UnauthenticatedError(_REFUSALS["invalid"][language]) from error
        await services.desk.note_activity(identity)
        return identity


Service = Annotated[Services, Depends(services_of)]
CurrentTenant = Annotated[Tenant, Depends(tenant_of)]
AskedLanguage = Annotated[Language, Depends(language_asked)]
BaseUrl = Annotated[str, Depends(base_url_of)]

Customer = Annotated[Identity, Depends(Guard("user"))]
AnyStaff = Annotated[Identity, Depends(Guard("admin"))]
Viewer = Annotated[Identity, Depends(Guard("admin", VIEW))]
Agent = Annotated[Identity, Depends(Guard("admin", REPLY))]
Manager = Annotated[Identity, Depends(Guard("admin", MANAGE))]
KnowledgeEditor = Annotated[Identity, Depends(Guard("admin", KNOWLEDGE))]
Configurer = Annotated[Identity, Depends(Guard("admin", CONFIG))]
