"""Files sent in a chat. Their content decides what they are, not their name or declared type."""

import codecs
import re
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PureWindowsPath
from typing import Any

from sqlalchemy import Connection, Row, insert, select

from im_service.desk.content import message_type_of
from im_service.desk.ledger import Ledger
from im_service.errors import InvalidError, NotFoundError
from im_service.storage.tables.desk import attachments

LARGEST = 10 * 2**20

_IMAGES = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}
_IMAGE_EXTENSIONS = (".jpg", ".jpeg", ".png", ".gif", ".webp")
_ZIP, _OLE = rb"PK(?:\x03\x04|\x05\x06)", rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OFFICE = "application/vnd.openxmlformats-officedocument"
# An archive is never unpacked. Its members' names stand in it as plain text.
_DOCUMENTS = {
    ".pdf": ("application/pdf", rb".{0,1024}%PDF-"),
    ".zip": ("application/zip", _ZIP),
    ".doc": ("application/msword", _OLE),
    ".xls": ("application/vnd.ms-excel", _OLE),
    ".docx": (f"{_OFFICE}.wordprocessingml.document", rb"%s.*word/|%s" % (_ZIP, _OLE)),  # OLE when encrypted
    ".xlsx": (f"{_OFFICE}.spreadsheetml.sheet", rb"%s.*xl/|%s" % (_ZIP, _OLE)),
}
_AUDIO = {
    ".wav": ("audio/wav", rb"RIFF.{4}WAVE"),
    ".mp3": ("audio/mpeg", rb"ID3|\xff[\xe0-\xff]"),
    ".ogg": ("audio/ogg", rb"OggS"),
    ".flac": ("audio/flac", rb"fLaC"),
    ".m4a": ("audio/mp4", rb".{4}ftyp"),
    ".webm": ("audio/webm", rb"\x1a\x45\xdf\xa3"),
    ".amr": ("audio/amr", rb"#!AMR"),
}
_TEXTS = {".txt": "text/plain", ".csv": "text/csv", ".md": "text/markdown"}


@dataclass(frozen=True, slots=True)
class Upload:
    path: str
    name: str
    size: int
    mime: str


def inspect_upload(file_name: str, data: bytes, *, or_audio: bool = False) -> Upload:
    name = re.sub(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]", "", PureWindowsPath(file_name).name)[-255:]
    extension = PureWindowsPath(name).suffix.lower()
    if extension not in (known := (*_IMAGE_EXTENSIONS, *_DOCUMENTS, *_TEXTS, *(_AUDIO if or_audio else ()))):
        raise InvalidError(f"Only these types of file can be sent: {' '.join(known)}.")
    if not 0 < len(data) <= LARGEST:
        raise InvalidError("The file is larger than 10 MB." if data else "The file is empty.")
    if (mime := _mime_of(extension, data)) is None:
        raise InvalidError(f"The content of this file is not {extension}.")
    return Upload(f"{datetime.now(UTC):%Y/%m}/{secrets.token_hex(16)}{extension}", name, len(data), mime)


def _mime_of(extension: str, data: bytes) -> str | None:
    if extension in _TEXTS:
        is_text = b"\0" not in data or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return _TEXTS[extension] if is_text else None
    # Phones often save one kind of picture under another's extension.
    candidates = _IMAGES.items() if extension in _IMAGE_EXTENSIONS else [(_DOCUMENTS | _AUDIO)[extension]]
    return next((mime for mime, signature in candidates if re.match(signature, data, re.DOTALL)), None)


def record(ledger: Ledger, session_id: int, upload: Upload, staff_id: int = 0) -> None:
    session = ledger.session(session_id)
    described = {"name": upload.name, "size": upload.size}
    ledger.connection.execute(
        insert(attachments).values(
            tenant=session.tenant, session_id=session_id, path=upload.path, mime=upload.mime, **described
        )
    )
    extra = described | {"type": message_type_of(upload.mime)}
    if staff_id:
        ledger.log("file_uploaded", "staff", session, extra=extra, staff_id=staff_id)
    else:
        ledger.log("file_uploaded", "user", session, extra=extra)


def find(connection: Connection, tenant: str, path: str) -> Row[Any]:
    if (row := connection.execute(select(attachments).filter_by(tenant=tenant, path=path)).first()) is None:
        raise NotFoundError("There is no such file.")
    return row
