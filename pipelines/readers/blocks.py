"""What every format is read into."""

from dataclasses import dataclass

from pipelines.errors import ReplydeskError


class UnreadableError(ReplydeskError):
    """A file is refused. The message follows the file's name, and says what to do."""


@dataclass(slots=True)
class Heading:
    level: int  # a heading ends every open heading of its own level or a higher number
    text: str
    location: str = ""


@dataclass(slots=True)
class Paragraph:
    text: str
    location: str = ""


@dataclass(slots=True)
class Record:
    """A table row or a JSON object: values with their names. Either may be empty."""

    names: tuple[str, ...]
    values: list[str]
    location: str = ""


@dataclass(slots=True)
class Note:
    """Tells whoever imports the file what was left out or may be wrong."""

    text: str


Block = Heading | Paragraph | Record | Note

# Below every heading that an author can write.
CAPTION_LEVEL = 100
