"""Uploading and fetching attachments."""

import asyncio
from dataclasses import asdict
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import Form, Response, UploadFile
from pydantic import BaseModel

from im_service.accounts.identity import Identity
from im_service.api.access import Agent, BaseUrl, CurrentTenant, Customer, Service
from im_service.api.customer import require_own_session
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import MIB, lyshop_router, rest_router
from im_service.desk import attachments, inbox
from im_service.desk.content import FILES_PATH, message_type_of
from im_service.parsing import Id
from im_service.services import Services

lyshop = lyshop_router("", "Attachments")
router = rest_router("", "Attachments")

_LARGEST_FORM = attachments.LARGEST + MIB // 16

SessionField = Annotated[Id, Form()]


class Attachment(BaseModel):
    url: str
    path: str
    name: str
    size: int
    mime: str
    message_type: Literal["image", "file"]


@lyshop.post("/api/v1/im/upload", max_body_size=_LARGEST_FORM)
async def customer_upload(
    who: Customer, services: Service, base_url: BaseUrl, session_id: SessionField, file: UploadFile
) -> Envelope[Attachment]:
    """It makes no message: send one next, with `extra.file_url`."""
    await require_own_session(services, who, session_id)
    return ok(await _store(services, who, base_url, session_id, file))


@lyshop.post("/admin/api/im/upload", max_body_size=_LARGEST_FORM)
async def staff_upload(
    who: Agent, services: Service, base_url: BaseUrl, session_id: SessionField, file: UploadFile
) -> Envelope[Attachment]:
    await services.db.read(inbox.readable_session, who, session_id)
    return ok(await _store(services, who, base_url, session_id, file))


async def _store(
    services: Services, who: Identity, base_url: str, session_id: int, file: UploadFile
) -> Attachment:
    await services.limits.require(f"uploads:{who.key}", services.settings.limits.uploads)
    data = await file.read()
    upload = await asyncio.to_thread(attachments.inspect_upload, file.filename or "", data)
    await services.files.put(who.tenant.name, upload.path, data)
    try:
        staff_id = who.user_id if who.role == "admin" else 0
        await services.desk.run(who.tenant.name, attachments.record, session_id, upload, staff_id)
    except Exception:
        await services.files.remove(who.tenant.name, [upload.path])
        raise
    url = base_url + FILES_PATH + upload.path
    return Attachment(url=url, message_type=message_type_of(upload.mime), **asdict(upload))


@router.get(FILES_PATH + "{path:path}", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def download(tenant: CurrentTenant, services: Service, path: str) -> Response:
    """Needs no token, so that an <img> can load it: the name cannot be guessed."""
    found = await services.db.read(attachments.find, tenant.name, path)
    disposition = "inline" if message_type_of(found.mime) == "image" else "attachment"
    headers = {
        "Content-Type": found.mime,
        "Content-Disposition": f"{disposition}; filename*=UTF-8''{quote(found.name, safe='')}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "private, max-age=86400",
    }
    return Response(await services.files.get(tenant.name, path), headers=headers)
