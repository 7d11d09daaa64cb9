"""What people may send: the types of message, and the `extra` of each."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError
from sqlalchemy import select

from im_service.desk.ledger import Ledger
from im_service.desk.records import Content, Session
from im_service.errors import InvalidError, describe
from im_service.parsing import parse_json
from im_service.storage.tables.desk import attachments, sessions

FILES_PATH = "/api/v1/im/files/"
LONGEST_TEXT = 10_000

MessageType = Literal["text", "image", "file", "product_card", "order_card", "system"]

_Short = Annotated[str, StringConstraints(max_length=255)]
_WebAddress = Annotated[str, StringConstraints(max_length=2048, pattern=r"^(https?://\S+)?$")]


class _Card(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: _Short = ""
    image: _WebAddress = ""
    url: _WebAddress = ""


class ProductCard(_Card):
    product_id: _Short = ""
    price: _Short = ""


class OrderCard(_Card):
    order_no: _Short = ""
    status: _Short = ""
    amount: _Short = ""


_CARDS: dict[str, type[_Card]] = {"product_card": ProductCard, "order_card": OrderCard}


class Draft(BaseModel):
    """A message as its sender wrote it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    content: str = Field(max_length=LONGEST_TEXT)
    extra: dict[str, Any] | str | None = Field(default=None, description="An object, or its JSON text.")
    client_id: str = Field(default="", max_length=128, description="A repeat of it is not stored again.")

    def to_content(self, type: MessageType) -> Content:
        if not self.content.strip():
            raise InvalidError("A message cannot be empty.")
        if type in ("text", "system"):
            return Content(self.content, type)
        extra = parse_json(self.extra or "{}") if isinstance(self.extra, str) else self.extra or {}
        if not isinstance(extra, dict):
            raise InvalidError("extra must be an object.")
        if type not in _CARDS:
            return Content(self.content, type, {"file_path": _upload_named_by(extra)})
        try:
            return Content(
                self.content, type, _CARDS[type].model_validate(extra).model_dump(exclude_defaults=True)
            )
        except ValidationError as error:
            raise InvalidError(f"extra.{describe(error.errors())}") from error


def _upload_named_by(extra: dict[str, Any]) -> str:
    if not (url := extra.get("file_url") or extra.get("url")):
        return str(extra.get("file_path") or extra.get("path") or "")
    try:
        return urlsplit(str(url)).path.partition(FILES_PATH)[2]
    except ValueError:
        return ""


def with_upload(ledger: Ledger, session: Session, content: Content) -> Content:
    """Describe an attachment from our own record of it, which must be of this customer's sessions."""
    if content.type not in ("image", "file"):
        return content
    query = (
        select(attachments)
        .join(sessions, sessions.c.id == attachments.c.session_id)
        .where(attachments.c.tenant == session.tenant, attachments.c.path == content.extra["file_path"])
        .where(sessions.c.user_id == session.user_id)
    )
    if (upload := ledger.connection.execute(query).first()) is None:
        raise InvalidError("Upload the file to this session first.")
    extra = {
        "file_path": upload.path,
        "file_name": upload.name,
        "file_size": upload.size,
        "mime": upload.mime,
    }
    return Content(content.text, message_type_of(upload.mime), extra)


def message_type_of(mime: str) -> Literal["image", "file"]:
    return "image" if mime.startswith("image/") else "file"


def with_file_url(extra: dict[str, Any], base_url: str) -> dict[str, Any]:
    """The address is made for each reader, so no sender chooses it and a move of host breaks nothing."""
    return (
        {"file_url": base_url + FILES_PATH + extra["file_path"], **extra} if "file_path" in extra else extra
    )
