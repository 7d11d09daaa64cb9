"""Where a pipeline's outside services are. A key never stands here, only the name it is stored under."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue

ProfileName = Literal["openai", "ollama", "vllm", "deepseek", "dashscope"]
SERPER_URL = "https://google.serper.dev/search"


@dataclass(frozen=True, kw_only=True)
class Profile:
    """What suits one kind of OpenAI-compatible server."""

    concurrency: int
    batch_size: int
    thinking_off: dict[str, Any] = field(default_factory=dict)


PROFILES: dict[ProfileName, Profile] = {
    "openai": Profile(concurrency=16, batch_size=10),
    "ollama": Profile(concurrency=2, batch_size=16, thinking_off={"reasoning_effort": "none"}),
    "vllm": Profile(
        concurrency=32, batch_size=64, thinking_off={"chat_template_kwargs": {"enable_thinking": False}}
    ),
    "deepseek": Profile(concurrency=32, batch_size=10, thinking_off={"thinking": {"type": "disabled"}}),
    "dashscope": Profile(concurrency=16, batch_size=10, thinking_off={"enable_thinking": False}),
}


def checked_address(url: str) -> str:
    url = url.strip().rstrip("/")
    if not url:
        return url
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("an address starts with http:// or https:// and names a host")
    if "@" in parts.netloc or any(character in "\\#?" or character <= " " for character in url):
        raise ValueError("an address holds no password, query, fragment, space or backslash")
    return url


def checked_secret_name(name: str) -> str:
    # Names have no hyphen and are short, so that a key pasted by mistake is refused before it is saved.
    if not (name.isascii() and name.isidentifier() and len(name) < 32):
        raise ValueError(
            "a secret is given by its name (letters, digits and _, under 32 of them), never by its value"
        )
    return name


class _Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, hide_input_in_errors=True
    )


Address = Annotated[str, Field(max_length=500), AfterValidator(checked_address)]


class Connection(_Strict):
    url: Address
    """While it is empty, the connection is not used."""
    secret: Annotated[str, AfterValidator(checked_secret_name)] | None = None
    """The name of a key stored with `replydesk secret set`."""
    timeout: float = Field(default=30, gt=0, le=300)
    """Seconds for one call."""

    @property
    def in_use(self) -> bool:
        return bool(self.url)


class ModelConnection(Connection):
    """An OpenAI-compatible server. The address is its base, which usually ends in /v1."""

    model: str = Field(max_length=200)
    """While it is empty, the connection is not used."""
    profile: ProfileName | None = None
    """The kind of server. Left out, it is told from the address where that is possible."""
    concurrency: int | None = Field(default=None, ge=1, le=1000)
    """Calls at one time. Left out, the profile's."""

    @property
    def in_use(self) -> bool:
        return bool(self.url and self.model)

    @property
    def server(self) -> Profile:
        address = urlsplit(self.url)
        named = (name for name in PROFILES if name in (address.hostname or ""))
        return PROFILES[self.profile or next(named, "ollama" if address.port == 11434 else "openai")]


class ChatConnection(ModelConnection):
    timeout: float = Field(default=120, gt=0, le=300)
    """Seconds for one call. For a shopper, the turn's deadline usually comes first."""
    extra_body: dict[str, JsonValue] = Field(default_factory=dict)
    """Further fields of each request. A field set to null is left out of the request."""


class EmbeddingConnection(ModelConnection):
    batch_size: int | None = Field(default=None, ge=1, le=2048)
    """Texts in one call. Left out, the profile's."""
    window: int = Field(default=512, ge=32, le=32768)
    """How many tokens of a text the model reads."""
    query_prefix: str = Field(default="", max_length=500)
    passage_prefix: str = Field(default="", max_length=500)


class RerankConnection(Connection):
    """The address is the whole endpoint, such as https://api.jina.ai/v1/rerank."""

    model: str = Field(default="", max_length=200)
    api: Literal["cohere", "jina", "tei"] | None = None
    """The form of the request. Left out, Cohere's is tried first, then TEI's."""
    scores: Literal["probability", "logit"] | None = None
    """The server's scale. Left out, probability until a score outside 0 to 1 is seen."""


class SearchConnection(Connection):
    url: Address = SERPER_URL

    @property
    def in_use(self) -> bool:
        return bool(self.url and self.secret)


class QdrantConnection(Connection):
    collection: str = Field(default="replydesk", pattern=r"^[A-Za-z0-9_-]{1,64}$")


class Connections(_Strict):
    chat: ChatConnection | None = None
    embedding: EmbeddingConnection | None = None
    rerank: RerankConnection | None = None
    search: SearchConnection | None = None
    qdrant: QdrantConnection | None = None

    def given(self) -> Iterator[tuple[str, Connection]]:
        return ((kind, connection) for kind, connection in self if connection is not None)
