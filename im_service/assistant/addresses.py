"""The operator's list of addresses that a tenant's admin may point the service at."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

import httpx

from im_service.errors import InvalidError


class Addresses:
    """An entry is `*`, or an address that admits itself and all below its path. Its host may hold `*`."""

    def __init__(self, allowed: Iterable[str]) -> None:
        entries = list(allowed)
        self._any = "*" in entries
        self._allowed = [_parsed_entry(entry) for entry in entries if entry != "*"]

    def allows(self, address: str) -> bool:
        url = _parsed(address)
        return url is not None and (self._any or any(_covers(entry, url) for entry in self._allowed))

    def check(self, address: str) -> None:
        if not self.allows(address):
            raise InvalidError(
                f"The address {address} is not allowed; the operator can add it to "
                "`allowed_addresses` in the settings."
            )


def _parsed(address: str) -> httpx.URL | None:
    """Parsed by the library that makes the calls, so that the two cannot disagree."""
    try:
        url = httpx.URL(address)
        is_plain = url.host and not url.userinfo and ".." not in url.path
    except (httpx.InvalidURL, UnicodeError):
        return None
    return url if is_plain and url.scheme in ("http", "https") else None


def _parsed_entry(entry: str) -> httpx.URL:
    if (url := _parsed(entry)) is None:
        raise InvalidError(
            f"allowed_addresses: write {entry!r} as a whole address, with http:// or https://."
        )
    return url


def _covers(entry: httpx.URL, url: httpx.URL) -> bool:
    return (
        (entry.scheme, entry.port) == (url.scheme, url.port)
        and fnmatchcase(url.host, entry.host)
        and f"{url.path}/".startswith(f"{entry.path.rstrip('/')}/")
    )
