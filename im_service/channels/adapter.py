"""What a kind of channel has to do: check and read what comes in, and send what goes out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, Field, ValidationError

from im_service.errors import InvalidError, describe
from im_service.hub.events import ReachResponse
from im_service.parsing import parse_json
from pipelines.models.connections import Address
from pipelines.readers.chunks import sentences

if TYPE_CHECKING:
    from im_service.channels.port import Port

# A tenant's admin may set a `Url` only to its default or to what the operator allows.
Url = Annotated[Address, Field(json_schema_extra={"format": "uri"})]
Secret = Annotated[str, Field(max_length=512, json_schema_extra={"format": "password"})]


class AdapterSettings(BaseModel, extra="forbid", use_attribute_docstrings=True, hide_input_in_errors=True):
    """A field that has a `default_factory` is ours to make, and is shown once, when the channel is added."""


Shape = TypeVar("Shape", bound=BaseModel)
SettingsType = TypeVar("SettingsType", bound=AdapterSettings)


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    body: bytes

    def parsed(self, shape: type[Shape]) -> Shape:
        try:
            return shape.model_validate(parse_json(self.body))
        except ValidationError as error:
            raise InvalidError(describe(error.errors())) from error


@dataclass(frozen=True, slots=True)
class File:
    name: str
    data: bytes = field(repr=False)
    mime: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Sender:
    """Who wrote, in the channel's own ids."""

    address: str
    event_id: str  # a repeat of it is dropped
    scope: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Delivery:
    id: str  # the same each time that it is tried
    address: str
    scope: str
    trace_id: str
    sender: str  # system, staff or ai
    response: ReachResponse
    file: File | None


class Adapter(ABC, Generic[SettingsType]):
    kind: ClassVar[str]
    Settings: type[SettingsType]
    answers_in_reply: ClassVar[bool] = False  # and so is not held to the time for acknowledging

    def __init__(self, settings: SettingsType, port: "Port") -> None:
        self.settings = settings
        self.port = port

    @abstractmethod
    async def receive(self, request: Request) -> dict[str, Any] | str:
        """Raise UnauthenticatedError, or hand what came to the port and give the reply's body."""

    @abstractmethod
    async def send(self, delivery: Delivery) -> None:
        """Raise ErrandError if it did not arrive."""

    async def fetch(self, job: dict[str, Any]) -> None:
        """Do what `receive` left for `port.later`, being too slow to acknowledge in time."""
        raise NotImplementedError

    async def check(self) -> str:
        """Try the credentials, where that sends nothing to anyone."""
        return "set up; only a message would show more"

    async def register(self, url: str) -> None:
        """Tell the other side our address, where it has a way to be told."""


def parts_of(text: str, most: int, size_of: Callable[[str], int]) -> Iterator[str]:
    """The text in parts within a channel's limit, cut between sentences where that is possible."""
    part = ""
    for sentence in sentences(text):
        for piece in [sentence] if size_of(sentence) <= most else sentence:
            if size_of(part + piece) > most:
                yield from filter(None, [part.strip()])
                part = ""
            part += piece
    yield from filter(None, [part.strip()])
