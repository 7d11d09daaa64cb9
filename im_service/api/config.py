"""LYShop's settings form and its two test buttons."""

from typing import Literal

from pydantic import BaseModel

from im_service.api.access import Configurer, KnowledgeEditor, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import lyshop_router
from im_service.assistant import changes, form_fields
from im_service.assistant.probes import probe
from im_service.errors import InvalidError
from pipelines.errors import ReplydeskError

router = lyshop_router("/admin/api", "Settings")


class Probe(BaseModel):
    reply: str


class FormSchema(BaseModel):
    plugin: Literal["im"] = "im"
    title: str = "IM客服"
    fields: list[form_fields.FormField]


@router.get("/config/schemas")
async def describe_settings(who: Configurer) -> Envelope[list[FormSchema]]:
    return ok([FormSchema(fields=form_fields.FIELDS)])


@router.get("/config/im")
async def read_settings(who: Configurer, services: Service) -> Envelope[dict[str, str]]:
    """The live pipeline as LYShop's 28 `ai_*` settings. Keys are masked."""
    return ok(await changes.read_form(services.assistant, who.tenant.name))


@router.put("/config/im")
async def save_settings(who: Configurer, services: Service, form: dict[str, object]) -> Envelope[None]:
    """Publish the settings that differ from the live pipeline. A blank restores the preset's value."""
    for name, value in form.items():
        if name.startswith("ai_") and isinstance(value, dict | list):
            raise InvalidError(f"{name} takes text, a number, true or false.")
    try:
        await changes.save_form(services.assistant, who.tenant.name, form, str(who.user_id))
    except ReplydeskError as error:
        # A line number means nothing to someone who filled in a form.
        raise InvalidError(getattr(error, "problem", str(error))) from error
    return ok(None)


@router.post("/im/ai/test")
async def try_chat_model(who: KnowledgeEditor, services: Service) -> Envelope[Probe]:
    setup = await services.assistant.live(who.tenant.name)
    return ok(Probe(reply=await probe(setup.clients, "chat", f"staff:{who.user_id}")))


@router.post("/im/ai/rerank-test")
async def try_reranker(who: KnowledgeEditor, services: Service) -> Envelope[Probe]:
    setup = await services.assistant.live(who.tenant.name)
    await probe(setup.clients, "rerank", f"staff:{who.user_id}")
    return ok(Probe(reply="连接正常"))
