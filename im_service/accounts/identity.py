"""A caller, as a verified token describes them."""

from dataclasses import dataclass
from typing import Literal

from im_service.tenants import Tenant

Role = Literal["user", "admin"]
Source = Literal["shop", "guest", "account"]

VIEW = "im:view"
REPLY = "im:reply"
MANAGE = "im:staff:manage"
KNOWLEDGE = "im:knowledge"
CONFIG = "system:config"


@dataclass(frozen=True, slots=True)
class Identity:
    tenant: Tenant
    user_id: int  # a shop's customers and staff are numbered apart, so the role is part of the name
    role: Role
    perms: frozenset[str] = frozenset()
    source: Source = "shop"
    expires_at: float = 0  # epoch seconds

    def can(self, permission: str) -> bool:
        return self.role == "admin" and (permission in self.perms or "*" in self.perms)

    @property
    def key(self) -> str:
        return f"{self.tenant.name}:{self.role}:{self.user_id}"
