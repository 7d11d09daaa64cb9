"""From the paths or the upload that a user gives to named, parsed files."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from im_service.errors import InvalidError
from pipelines.readers import limits
from pipelines.readers.chunks import Chunking
from pipelines.readers.draft import Draft
from pipelines.readers.formats import is_document
from pipelines.readers.sandbox import Sandbox
from pipelines.readers.text import one_line

_MAX_NAME = 500


@dataclass(frozen=True)
class ReadOptions:
    chunking: Chunking = Chunking()  # noqa: RUF009
    title: str = ""  # heads every passage's title
    tags: tuple[str, ...] = ()  # given to every entry


@dataclass(frozen=True)
class ParsedFile:
    name: str
    drafts: list[Draft]
    notes: list[str]
    origin: str = ""


def document_name(path: str) -> str:
    name = one_line(path.replace("\\", "/")).strip("/")
    if not 0 < len(name) <= _MAX_NAME:
        raise InvalidError(f"A file needs a name of at most {_MAX_NAME} characters.")
    return name


def parse(sandbox: Sandbox, name: str, data: bytes, options: ReadOptions, origin: str = "") -> ParsedFile:
    reading = sandbox.drafts(name, data, options.chunking, options.title)
    drafts = reading.items
    if options.tags:
        drafts = [draft._replace(tags=tuple(dict.fromkeys(draft.tags + options.tags))) for draft in drafts]
    return ParsedFile(name, drafts, reading.notes, origin)


def parse_files(
    files: Mapping[str, Path], options: ReadOptions, on_file: Callable[[], object] = lambda: None
) -> list[ParsedFile]:
    parsed = []
    with Sandbox() as sandbox:
        for name, path in files.items():
            parsed.append(parse(sandbox, name, read_bounded(path), options, origin_of(path)))
            on_file()
    return parsed


def read_bounded(path: Path) -> bytes:
    """Enough of a file to import it, or to see that it is too large."""
    with path.open("rb") as file:
        return file.read(limits.MAX_FILE_BYTES + 1)


def origin_of(path: Path) -> str:
    return os.fsencode(path.resolve()).decode(errors="replace")


def find_files(paths: Sequence[Path], known: Mapping[str, str]) -> tuple[dict[str, Path], list[Path]]:
    """The files to import by their documents' names, and those in the folders that are no documents.

    `known` maps the origins of earlier imports to their names, so that a file keeps its name however
    it is reached.
    """
    names: dict[str, tuple[str, Path]] = {}
    skipped = []
    for given in paths:
        if not given.exists():
            raise InvalidError(f"There is no file or folder {given}.")
        is_folder = given.is_dir()
        outside = given.is_absolute() or ".." in given.parts
        base = (given if is_folder else given.parent) if outside else Path()
        for path in _walk(given) if is_folder else [given]:
            if is_folder and not is_document(path.name):
                skipped.append(path)
            else:
                origin = origin_of(path)
                names[origin] = (known.get(origin) or document_name(path.relative_to(base).as_posix()), path)
    if not names:
        raise InvalidError(f"There is nothing to import in {', '.join(map(str, paths))}.")
    uses = Counter(name for name, _ in names.values())
    files: dict[str, Path] = {}
    for origin, (name, path) in names.items():
        if uses[name] > 1 and origin not in known:  # two folders each hold a file of this name
            name = document_name(Path(origin).relative_to(os.path.commonpath(list(names))).as_posix())
        if name in files:
            raise InvalidError(f"{files[name]} and {path} would both be named {name}. Rename one of them.")
        files[name] = path
    return files, skipped


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):  # hidden files, and Office's lock files
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path)
