"""One file to entries, within this process. `sandbox` does the same in a separate one."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from pipelines.readers import limits
from pipelines.readers.blocks import Note, UnreadableError
from pipelines.readers.chunks import Chunking
from pipelines.readers.draft import PATH_SEPARATOR, Draft
from pipelines.readers.entries import to_drafts
from pipelines.readers.formats import read_blocks


def read_drafts(name: str, data: bytes, chunking: Chunking, title: str = "") -> Iterator[Draft | Note]:
    count = characters = 0
    first_note = ""
    for item in to_drafts(read_blocks(name, data), title or PurePosixPath(name).stem, chunking):
        if isinstance(item, Draft):
            if title and item.kind == "passage" and not item.title.startswith(title):
                item = item._replace(title=title + PATH_SEPARATOR + item.title)
            count += 1
            characters += len(item.title) + len(item.text)
            if count > limits.MAX_ENTRIES or characters > limits.MAX_CHARACTERS:
                raise UnreadableError(
                    f"makes more than {limits.MAX_ENTRIES:,} entries or "
                    f"{limits.MAX_CHARACTERS:,} characters. {limits.SPLIT_IT}"
                )
        else:
            first_note = first_note or item.text
        yield item
    if not count:
        advice = first_note or "Check that it is the right file, and that its content is not a picture."
        raise UnreadableError(f"has no text to import. {advice}")
