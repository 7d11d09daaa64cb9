"""The separate process that parses files. It speaks JSON lines with `sandbox`."""

import gc
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pipelines.readers import limits
from pipelines.readers.blocks import Note, Record, UnreadableError
from pipelines.readers.chunks import Chunking
from pipelines.readers.formats import read_blocks
from pipelines.readers.reading import read_drafts

_BATCH = 500


def main() -> None:
    _limit_resources()
    gc.disable()  # parsing makes millions of objects and few cycles; each file ends with a collection
    for line in sys.stdin.buffer:
        request = json.loads(line)
        for reply in _replies(request, sys.stdin.buffer.read(request["bytes"])):
            sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace") + b"\n")
        sys.stdout.buffer.flush()
        gc.collect()


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)  # chats come first
        with suppress(ValueError):  # macOS has no such limit, and a container may have a lower one
            resource.setrlimit(resource.RLIMIT_AS, (limits.MAX_MEMORY_BYTES, limits.MAX_MEMORY_BYTES))


def _replies(request: dict[str, Any], data: bytes) -> Iterator[dict[str, Any]]:
    try:
        items = _items(request, data)
        while batch := list(islice(items, _BATCH)):
            yield {
                "items": [item for item in batch if not isinstance(item, Note)],
                "notes": [item.text for item in batch if isinstance(item, Note)],
            }
        yield {"end": True}
    except UnreadableError as error:
        yield {"error": str(error)}
    except MemoryError:
        yield {"error": f"needs too much memory to read. {limits.SPLIT_IT}"}
    except RecursionError:
        yield {"error": str(limits.too_deep())}
    except Exception as error:  # a parser can fail in any way on a broken file
        yield {"error": f"is damaged ({type(error).__name__}). Open it and save it again."}


def _items(request: dict[str, Any], data: bytes) -> Iterator[object]:
    if "chunking" in request:
        yield from read_drafts(request["name"], data, Chunking(*request["chunking"]), request["title"])
        return
    for block in read_blocks(request["name"], data):
        if isinstance(block, Record):
            yield block.names, block.values, block.location
        elif isinstance(block, Note):
            yield block


if __name__ == "__main__":
    main()
