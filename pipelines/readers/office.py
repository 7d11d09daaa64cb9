"""The zipped XML parts of which DOCX and XLSX files consist."""

import io
import posixpath
import zipfile
from collections.abc import Iterator

from lxml import etree

from pipelines.readers import limits
from pipelines.readers.blocks import UnreadableError

Element = etree._Element


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            raise UnreadableError(
                "is damaged, or is not what its name says. Open it and save it again as .docx or .xlsx."
            ) from error
        # Reading stops at a part's stated size, so the statement can be trusted.
        if sum(part.file_size for part in self._zip.infolist()) > limits.MAX_UNPACKED_BYTES:
            raise UnreadableError(
                f"unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES // limits.MEGABYTE} MB. "
                + limits.SPLIT_IT
            )
        self._names = {name.replace("\\", "/").lower(): name for name in self._zip.namelist()}
        self.main = self.related("", "officeDocument")
        if self.main.lower() not in self._names:
            raise UnreadableError("is a ZIP archive and no Office file. Unpack it, and import what it holds.")

    def root(self, part: str) -> Element:
        """An empty element if there is no such part."""
        if part.lower() not in self._names:
            return etree.Element("missing")
        return etree.fromstring(
            self._zip.read(self._names[part.lower()]), etree.XMLParser(resolve_entities=False)
        )

    def stream(self, part: str, *tags: str) -> Iterator[Element]:
        """Elements as they end. Call `release` on each, and a part of any size takes little memory."""
        if part.lower() in self._names:
            with self._zip.open(self._names[part.lower()]) as file:
                for _, element in etree.iterparse(
                    file, tag=[f"{{*}}{tag}" for tag in tags], resolve_entities=False
                ):
                    yield element

    def targets(self, part: str) -> dict[str, str]:
        """The parts and web addresses that a part refers to, by the ids that it uses."""
        return {link.get("Id", ""): _target(part, link) for link in self._links(part)}

    def related(self, part: str, kind: str) -> str:
        links = (link for link in self._links(part) if link.get("Type", "").endswith(f"/{kind}"))
        return next((_target(part, link) for link in links), "")

    def _links(self, part: str) -> Element:
        folder, name = posixpath.split(part)
        return self.root(posixpath.join(folder, "_rels", f"{name}.rels"))


def release(element: Element) -> None:
    element.clear()
    while (before := element.getprevious()) is not None and (parent := before.getparent()) is not None:
        parent.remove(before)


def tag_of(element: Element) -> str:
    """Without the namespace, of which the strict and the usual form of a format have different ones."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    items = () if element is None else element.items()
    return next((str(value) for key, value in items if str(key).rpartition("}")[2] == name), "")


def _target(part: str, link: Element) -> str:
    target = link.get("Target", "")
    if link.get("TargetMode") == "External":
        return target
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), target)).lstrip("/")
