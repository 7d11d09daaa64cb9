"""Parsing in a separate process, so that no file can hang, exhaust or crash the service."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from pipelines.readers import limits
from pipelines.readers.blocks import Record, UnreadableError
from pipelines.readers.chunks import Chunking
from pipelines.readers.draft import Draft

Item = TypeVar("Item")

_MAX_NOTES = 20


@dataclass
class Reading(Generic[Item]):
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Sandbox:
    """Reads files one after another, in one child process. Its methods block."""

    def __init__(self, seconds: float = limits.MAX_SECONDS) -> None:
        self._seconds = seconds
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def drafts(self, name: str, data: bytes, chunking: Chunking, title: str = "") -> Reading[Draft]:
        request = {"name": name, "title": title, "chunking": [chunking.size, chunking.overlap]}
        return self._read(request, data, _draft)

    def records(self, name: str, data: bytes) -> Reading[Record]:
        """The rows of the file's tables."""
        return self._read({"name": name}, data, lambda item: Record(tuple(item[0]), item[1], item[2]))

    def _read(self, request: dict[str, Any], data: bytes, build: Callable[[Any], Item]) -> Reading[Item]:
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        timer = threading.Timer(self._seconds, process.kill)
        timer.daemon = True
        timer.start()
        reading = Reading[Item]()
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps({**request, "bytes": len(data)}).encode() + b"\n" + data)
                process.stdin.flush()
            while (line := process.stdout.readline()).endswith(b"\n"):
                reply = json.loads(line)
                if "error" in reply:
                    raise UnreadableError(f"{request['name']} {reply['error']}")
                if "end" in reply:
                    return Reading(reading.items, _shortened(reading.notes))
                reading.items += map(build, reply["items"])
                reading.notes += reply["notes"]
        finally:
            timer.cancel()
        self._stop()
        raise UnreadableError(
            f"{request['name']} could not be read within {self._seconds:g} seconds and "
            f"{limits.MAX_MEMORY_BYTES // limits.MEGABYTE} MB of memory. {limits.SPLIT_IT}"
        )

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(BrokenPipeError), process:
                process.kill()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "pipelines.readers.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Each thread of NumPy's would reserve address space, which is what the memory cap counts.
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
    )


def _draft(fields: list[Any]) -> Draft:
    return Draft._make(tuple(value) if isinstance(value, list) else value for value in fields)


def _shortened(notes: list[str]) -> list[str]:
    notes = [note[0].upper() + note[1:] if note.startswith(("row ", "page ")) else note for note in notes]
    if len(notes) <= _MAX_NOTES:
        return notes
    return [*notes[:_MAX_NOTES], f"And {len(notes) - _MAX_NOTES:,} more notes like these."]
