"""Which reader a file needs, and the refusals that every format shares."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import PurePosixPath

from pipelines.readers import limits
from pipelines.readers.blocks import Block, UnreadableError

# Each module has a function `read_<module>`, and is imported only for a file that needs it.
_READERS = {
    **dict.fromkeys((".txt", ".text", ".log"), "plain"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".json", ".jsonl"), "json"),
    ".xml": "xml",
    **dict.fromkeys((".html", ".htm"), "html"),
    ".docx": "docx",
    ".pdf": "pdf",
    ".xlsx": "xlsx",
}
_SAVE_AS = {
    **dict.fromkeys((".doc", ".wps", ".rtf", ".odt", ".pages"), ".docx"),
    **dict.fromkeys((".xls", ".xlsm", ".xlsb", ".et", ".ods", ".numbers"), ".xlsx"),
    **dict.fromkeys((".ppt", ".pptx"), ".pdf"),
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def is_document(name: str) -> bool:
    """Whether a file of this name holds knowledge, even if it must first be saved in another format."""
    return _extension(name) in _READERS or _extension(name) in _SAVE_AS


def read_blocks(name: str, data: bytes) -> Iterator[Block]:
    extension = _extension(name)
    if extension in _SAVE_AS:
        raise UnreadableError(
            f"is in a legacy or unsupported Office format. Open it and save it as {_SAVE_AS[extension]}."
        )
    if extension not in _READERS:
        raise UnreadableError(f"is of an unsupported type. Save it as one of {', '.join(_READERS)}.")
    limits.check_size(len(data))
    if not data:
        raise UnreadableError("is empty. Check that it was saved or exported in full.")
    if data.startswith(_OLD_OFFICE):
        raise _old_office_error(data)
    reader = _by_content(data) or _READERS[extension]
    blocks: Iterator[Block] = getattr(import_module(f"{__package__}.{reader}"), f"read_{reader}")(data)
    return blocks


def _extension(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _by_content(data: bytes) -> str | None:
    """Renaming a file is a common way of "converting" it."""
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"PK\x03\x04"):
        return "xlsx" if b"xl/workbook" in data else "docx" if b"word/document" in data else None
    return None


def _old_office_error(data: bytes) -> UnreadableError:
    if "EncryptedPackage".encode("utf-16-le") in data:
        return UnreadableError("is password-protected. Open it, remove the password and save it again.")
    modern = ".docx" if "WordDocument".encode("utf-16-le") in data else ".xlsx"
    return UnreadableError(
        f"is a legacy Office 97-2003 file, whatever its name says. Open it and save it as a real {modern}."
    )
