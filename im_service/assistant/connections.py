"""Which outside services a tenant's pipeline gets: its own where it names one, else the operator's."""

import logging
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from im_service.assistant.addresses import Addresses
from im_service.assistant.secrets import Keys
from im_service.errors import InvalidError, describe
from im_service.settings import Settings
from pipelines.models.connections import Connection, Connections
from pipelines.tools import HttpToolSettings

if TYPE_CHECKING:
    from pipelines.loading import PipelineDocument

logger = logging.getLogger(__name__)


class MissingSecretError(InvalidError):
    pass


@dataclass(frozen=True)
class Granted:
    connections: Connections
    keys: Keys = field(repr=False)
    tools: dict[str, HttpToolSettings] = field(default_factory=dict)


class ConnectionRules:
    def __init__(self, settings: Settings, addresses: Addresses) -> None:
        self._addresses = addresses
        self.operators = _operators_own(settings)

    def check(self, document: "PipelineDocument", trusted: Collection[str], keys: Keys) -> None:
        for kind, connection in document.outside:
            self._check(kind, connection, trusted, keys)

    def grant(
        self, tenant: str, document: "PipelineDocument", trusted: Collection[str], keys: Keys
    ) -> Granted:
        """Checked again on every load, since the allow-list may have shrunk or a key been removed."""

        def stands(kind: str, connection: Connection) -> bool:
            try:
                self._check(kind, connection, trusted, keys)
            except InvalidError as error:
                logger.warning("Tenant %s runs without its %s connection. %s", tenant, kind, error)
                return False
            return True

        granted: dict[str, Any] = dict(self.operators.connections.given())
        for kind, connection in document.connections.given():
            if connection.in_use:
                granted[kind] = connection if stands(kind, connection) else None
        tools = {name: tool for name, tool in document.tools.items() if tool.in_use and stands(name, tool)}
        return Granted(Connections(**granted), {**keys, **self.operators.keys}, tools)

    def _check(self, kind: str, connection: Connection, trusted: Collection[str], keys: Keys) -> None:
        if connection.url and connection.url not in trusted:
            self._addresses.check(connection.url)
        if connection.in_use and connection.secret and (connection.secret, connection.url) not in keys:
            raise MissingSecretError(
                f"The {kind} connection has no key for its address; store one with "
                f"`replydesk secret set {connection.secret} --url {connection.url}`."
            )


def _operators_own(settings: Settings) -> Granted:
    """The settings' connections, where `api_key` stands in place of a secret's name."""
    connections: dict[str, Any] = {}
    keys = {}
    for kind, written in settings.connections.items():
        if kind == "qdrant" or not isinstance(written, dict) or "secret" in written:
            raise InvalidError(
                "connections: give chat, embedding, rerank or search, each with `url`, `api_key` and so on."
            )
        details = dict(written)
        key = os.environ.get(f"REPLYDESK_{kind.upper()}_API_KEY", details.pop("api_key", None))
        try:
            connection = getattr(Connections.model_validate({kind: details}), kind)
        except ValidationError as error:
            raise InvalidError(f"connections.{describe(error.errors())}") from None
        if key:
            # No tenant can write a name with a colon in it, so none can refer to this key.
            connection = connection.model_copy(update={"secret": f"operator:{kind}"})
            keys[connection.secret, connection.url] = str(key).strip()
        if connection.in_use:
            connections[kind] = connection
    return Granted(Connections(**connections), keys)
