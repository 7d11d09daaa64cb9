"""The pages and their files. A page is only a shell: all that it shows comes through the public API."""

import hashlib
import mimetypes
from pathlib import Path
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader

from im_service.api.access import CurrentTenant, Service
from im_service.api.routing import rest_router
from im_service.demo import ORDERS_PATH, is_demo_folder
from im_service.errors import NotFoundError
from im_service.tenants import DEFAULT_TENANT

router = rest_router("", "Pages")
router.include_in_schema = False

_WEB = Path(__file__).parents[1] / "web"
_TEMPLATES = Environment(loader=FileSystemLoader(_WEB / "templates"), autoescape=True, auto_reload=False)
_ASSETS = {
    path.relative_to(_WEB / "static").as_posix(): path.read_bytes()
    for path in sorted(_WEB.glob("static/**/*.*"))
}
# In each file's address, so that browsers may keep it for good and never mix two releases.
_EDITION = hashlib.sha256(b"".join(_ASSETS.values())).hexdigest()[:12]
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; "
    "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; img-src 'self' blob:"
)
_NOT_FRAMED = "; frame-ancestors 'none'"
_SHELF = 8


def _page(request: Request, name: str, policy: str, **values: Any) -> Response:
    base = request.scope.get("root_path", "")
    asked = request.query_params.get("lang") or request.headers.get("accept-language", "zh")
    html = _TEMPLATES.get_template(f"{name}.html").render(
        base=base,
        assets=f"{base}/im-assets/{_EDITION}",
        tenant=request.scope["tenant"],
        language="zh" if asked.lower().startswith("zh") else "en",
        preloaded=[path for path in _ASSETS if name != "demo" and path.startswith(("shared/", f"{name}/"))],
        **values,
    )
    headers = {"Content-Security-Policy": _POLICY + policy, "Referrer-Policy": "no-referrer"}
    return HTMLResponse(html, headers=headers | {"Cache-Control": "no-cache", "Vary": "Accept-Language"})


@router.get("/")
async def front_page(request: Request, tenant: CurrentTenant, services: Service) -> Response:
    if tenant.name != DEFAULT_TENANT or not is_demo_folder(services.settings.data_dir):
        page = "chat" if tenant.options.guests else "admin"
        return RedirectResponse(f"{request.scope.get('root_path', '')}/{page}")
    products = await services.catalog.products(tenant.name)
    in_english = [product for product in products if product.on_sale and product.title.isascii()]
    in_chinese = [product for product in products if product.on_sale and not product.title.isascii()]
    return _page(request, "demo", _NOT_FRAMED, shelves={"en": in_english[:_SHELF], "zh": in_chinese[:_SHELF]})


@router.post(ORDERS_PATH)
async def demo_order(services: Service, call: dict[str, Any]) -> dict[str, str]:
    """The made-up shop's side of the tool `order_status`."""
    if not is_demo_folder(services.settings.data_dir):
        raise NotFoundError("This is no demo.")
    if call.get("language") == "zh":
        return {"text": "您的示例订单（K15 电水壶）已从杭州仓发出，预计明天送达。"}
    return {"text": "Your sample order (a K15 kettle) has left Hangzhou, and should arrive tomorrow."}


@router.get("/chat")
async def chat_page(request: Request, _: CurrentTenant) -> Response:
    return _page(request, "chat", " https: http:")  # products' pictures are the shop's


@router.get("/admin")
async def console_page(request: Request, _: CurrentTenant) -> Response:
    return _page(request, "console", _NOT_FRAMED)


@router.get("/im-widget.js")
async def widget_loader() -> Response:
    return await asset("", "widget.js")


@router.get("/im-assets/{edition}/{path:path}")
async def asset(edition: str, path: str) -> Response:
    if path not in _ASSETS:
        raise NotFoundError("There is no such file.")
    kept = "max-age=31536000, immutable" if edition == _EDITION else "max-age=300"
    kind = "text/javascript" if path.endswith(".js") else mimetypes.guess_type(path)[0]
    return Response(_ASSETS[path], 200, {"Cache-Control": kept, "X-Content-Type-Options": "nosniff"}, kind)
