"""The tools that an assistant may call for a shopper."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from im_service.assistant.service import Asking
from im_service.desk.records import Session
from im_service.errors import InvalidError
from im_service.hub.errands import ErrandError
from im_service.hub.outside import fetch, successful
from im_service.parsing import parse_json
from pipelines.tools import HttpToolSettings, Parameter, ToolResult
from pipelines.turn import Said
from pipelines.verbatim import product_line

if TYPE_CHECKING:
    from im_service.services import Services

_LONGEST_RESULT = 4000


@dataclass(frozen=True, slots=True)
class CallContext:
    """Who a call is for. It comes from the session, and nothing that a model writes can change it."""

    services: "Services"
    session: Session
    trace_id: str
    idempotency_key: str  # the same each time that one call is tried


class ReachTool(ABC):
    name: str
    description: str
    parameters: dict[str, Parameter]

    @abstractmethod
    async def execute(self, arguments: dict[str, Any], context: CallContext) -> str:
        """The result, in words that could go to the shopper as they are."""


class ProductLookup(ReachTool):
    name = "product_lookup"
    description = "Find products on sale, with their current price and stock."
    parameters = {"query": Parameter(description="A product's name, model or SKU.")}  # noqa: RUF012

    async def execute(self, arguments: dict[str, Any], context: CallContext) -> str:
        catalog, language = (
            await context.services.catalog.current(context.session.tenant),
            context.session.language,
        )
        found = (await asyncio.to_thread(catalog.match, str(arguments["query"])[:200], 5)).products
        nothing = "没有找到这样的在售商品。" if language == "zh" else "No such product is on sale."
        return "\n".join(product_line(product, language) for product in found) or nothing


class HttpTool(ReachTool):
    def __init__(self, name: str, settings: HttpToolSettings, key: str) -> None:
        self.name, self.description, self.parameters = name, settings.description, settings.parameters
        self._settings = settings
        self._authorization = {"Authorization": f"Bearer {key}"} if key else {}

    async def execute(self, arguments: dict[str, Any], context: CallContext) -> str:
        session, service = context.session, f"The tool {self.name}"
        body: dict[str, Any] = {
            "user_id": session.user_id if session.user_id > 0 else None,
            "arguments": arguments,
        }
        body |= {"language": session.language, "trace_id": context.trace_id}
        response = await fetch(
            context.services.assistant.setups.pool.http,
            service,
            "POST",
            self._settings.url,
            seconds=self._settings.timeout,
            json=body,
            headers={"Idempotency-Key": context.idempotency_key, **self._authorization},
        )
        try:
            result = parse_json(successful(service, response).content)
        except InvalidError:
            result = None
        # Only `text` is the shop's word that something may be shown.
        if not (isinstance(result, dict) and isinstance(result.get("text"), str) and result["text"].strip()):
            raise ErrandError(
                f"{service} must answer with JSON such as {json.dumps({'text': '...'})}.", is_final=True
            )
        return str(result["text"][:_LONGEST_RESULT])


async def tools_for(services: "Services", session: Session) -> list[ReachTool]:
    setup = await services.assistant.live(session.tenant)
    tools: list[ReachTool] = [
        HttpTool(name, settings, setup.granted.keys[settings.secret, settings.url] if settings.secret else "")
        for name, settings in setup.granted.tools.items()
        if session.user_id > 0 or not settings.requires_login
    ]
    return [*tools, ProductLookup()] if setup.policy.looks_products_up else tools


async def asking_in(
    services: "Services",
    session: Session,
    history: Sequence[Said],
    *,
    results: Sequence[ToolResult] = (),
    on_delta: Callable[[str], Awaitable[None]] | None = None,
) -> Asking:
    return Asking(
        history=history,
        user=str(session.user_id),
        channel=session.channel.partition(".")[0],
        scope=session.scope,
        tools=await tools_for(services, session),
        results=results,
        on_delta=on_delta,
    )
