"""What happens to a request before it is routed."""

import re
from collections.abc import Mapping

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from im_service.tenants import DEFAULT_TENANT

_TENANT_PREFIX = re.compile(r"/t/([^/]+)")
_PREFLIGHT = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE, OPTIONS",
    "Access-Control-Allow-Headers": "Content-Type, Authorization, X-Requested-With",
    "Access-Control-Max-Age": "7200",
}


class ChooseTenant:
    """Names the tenant in the scope: by `/t/<name>`, else by a mapped host name, else the default."""

    def __init__(self, app: ASGIApp, hosts: Mapping[str, str]) -> None:
        self._app = app
        self._hosts = {host.lower(): tenant for host, tenant in hosts.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            if prefix := _TENANT_PREFIX.match(scope["path"]):
                scope.update(tenant=prefix[1], root_path=prefix[0])
            else:
                host = Headers(scope=scope).get("host", "").partition(":")[0].lower()
                scope["tenant"] = self._hosts.get(host, DEFAULT_TENANT)
        await self._app(scope, receive, send)


class AllowAnyOrigin:
    """Safe because no cookie carries an identity. Starlette's answers a preflight with 200, not 204."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_allowed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Access-Control-Allow-Origin"] = "*"
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif scope["method"] == "OPTIONS":
            await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, send)
        else:
            await self._app(scope, receive, send_allowed)
