"""The limit on calls to chat, rerank and search services, by shopper and by tenant."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from im_service.errors import TooManyError

if TYPE_CHECKING:
    from im_service.services import Services

# Whose turn is running. A tenant's clients serve all its shoppers, and so cannot hold it themselves.
_asker: ContextVar[str] = ContextVar("asker", default="")


@contextmanager
def asking_for(user: str) -> Iterator[None]:
    token = _asker.set(user)
    try:
        yield
    finally:
        _asker.reset(token)


async def admit(services: "Services", tenant: str) -> None:
    limits, allow, user = services.settings.limits, services.limits.allow, _asker.get()
    # The shopper's own limit comes first, so that one who is over it uses up nothing of the tenant's.
    is_within_own = not user or await allow(f"{tenant}:model_calls:{user}", limits.model_calls)
    if not (is_within_own and await allow(f"{tenant}:model_calls", limits.model_calls_per_tenant)):
        raise TooManyError("Too many model calls; try again in a minute.")
