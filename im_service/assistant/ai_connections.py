"""The `ai_*` settings that name outside services."""

from collections.abc import Mapping
from dataclasses import dataclass

from im_service.assistant.editing import Edit
from im_service.assistant.secrets import Keys, checked_key
from im_service.errors import InvalidError
from pipelines.models.connections import (
    SERPER_URL,
    Connection,
    Connections,
    QdrantConnection,
    checked_address,
)

MASK = "********"


@dataclass(frozen=True)
class _Service:
    """Settings that share one address and one key. The key is stored under its setting's name."""

    url: str
    key: str
    fields: dict[str, tuple[str, str]]  # setting -> the connection's kind, and its field
    kinds: tuple[str, ...]
    default_url: str = ""
    default_field: str = ""

    def first_given(self, connections: Connections) -> Connection:
        given = [connection for kind, connection in connections.given() if kind in self.kinds]
        return max(
            given, key=lambda connection: bool(connection.url), default=Connection(url=self.default_url)
        )


_SERVICES = (
    _Service(
        "ai_base_url",
        "ai_api_key",
        {"ai_chat_model": ("chat", "model"), "ai_embed_model": ("embedding", "model")},
        ("chat", "embedding"),
    ),
    _Service("ai_rerank_url", "ai_rerank_api_key", {"ai_rerank_model": ("rerank", "model")}, ("rerank",)),
    _Service(
        "ai_qdrant_url",
        "ai_qdrant_api_key",
        {"ai_qdrant_collection": ("qdrant", "collection")},
        ("qdrant",),
        default_field=QdrantConnection(url="").collection,
    ),
    _Service("ai_web_search_endpoint", "ai_web_search_api_key", {}, ("search",), default_url=SERPER_URL),
)


def read(connections: Connections) -> dict[str, str]:
    shown: dict[str, str] = {}
    for service in _SERVICES:
        first = service.first_given(connections)
        shown |= {service.url: first.url, service.key: MASK if first.secret else ""}
        for name, (kind, field) in service.fields.items():
            shown[name] = getattr(getattr(connections, kind), field, service.default_field)
    return shown


def write(edit: Edit, connections: Connections, changed: Mapping[str, str]) -> Keys:
    keys: dict[tuple[str, str], str] = {}
    for service in _SERVICES:
        keys |= _write_service(edit, connections, service, changed)
    if changed.get("ai_rerank_url"):
        edit.switch("rerank", True)
    return keys


def _write_service(
    edit: Edit, connections: Connections, service: _Service, changed: Mapping[str, str]
) -> Keys:
    first = service.first_given(connections)
    try:
        url = checked_address(changed.get(service.url, first.url)) or service.default_url
    except ValueError as error:
        raise InvalidError(f"{service.url}: {error}.") from None
    key = changed.get(service.key, MASK)
    # A stored key stays behind when the address changes: whoever changes it may not know the key.
    secret = (first.secret if url == first.url else None) if key == MASK else service.key if key else None
    has_moved = (url, secret) != (first.url, first.secret)

    for kind in service.kinds:
        old = getattr(connections, kind)
        fields = {
            field: changed[name] or service.default_field
            for name, (its_kind, field) in service.fields.items()
            if its_kind == kind and name in changed
        }
        if kind == "embedding" and not fields.get("model", old and old.model):
            if fields:  # with no model named, the local one is used
                edit.set("connections", kind, to=None)
            continue
        if not (fields or has_moved):
            continue
        if old is None:
            fields = {
                field: service.default_field for its, field in service.fields.values() if its == kind
            } | fields
        if old is None or (has_moved and old.url == first.url):
            edit.set("connections", kind, "url", to=url)
            edit.set("connections", kind, "secret", to=secret)
        for field, value in fields.items():
            edit.set("connections", kind, field, to=value)
    return checked_key(service.key, url, key) if key and key != MASK else {}
