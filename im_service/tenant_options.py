"""How one shop runs its desk. Its managers may change these."""

from datetime import datetime
from typing import Annotated, Literal, get_args
from zoneinfo import ZoneInfo

import tzlocal
from pydantic import BaseModel, ConfigDict, Field, field_validator

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
_Span = Annotated[str, Field(pattern=r"^([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)$")]


class TenantOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    time_zone: str = Field(default="", description="An IANA name. Empty means the server's zone.")
    guests: bool = Field(default=False, description="Whether shoppers may chat without the shop's token.")
    opening_hours: dict[Weekday, list[_Span]] = Field(
        default_factory=dict, description='Such as {"mon": ["09:00-18:00"]}. Empty means always open.'
    )
    away_message: str = Field(
        default="", max_length=1000, description="Replaces the notice that nobody is on."
    )
    welcome: str = Field(default="", max_length=1000, description="Replaces the chat's greeting.")
    suggested_questions: list[Annotated[str, Field(min_length=1, max_length=200)]] = Field(
        default_factory=list, max_length=8, description="Offered under it. Empty means the first FAQs."
    )
    idle_minutes: float = Field(
        default=30, gt=0, le=100_000, description="A silent session closes after this."
    )
    memory_minutes: float = Field(
        default=30, gt=0, le=100_000, description="After this much silence the AI forgets what was said."
    )
    agent_timeout_seconds: float = Field(
        default=180, gt=0, le=86_400, description="An agent who is gone for this long loses their sessions."
    )
    fragment_seconds: float = Field(
        default=2,
        ge=0,
        le=10,
        description="How long the AI waits for the rest of a question that it cannot answer.",
    )

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            return name and ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("use a name such as Asia/Shanghai") from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone) if self.time_zone else tzlocal.get_localzone()

    def is_open(self, at_ms: int) -> bool:
        if not self.opening_hours:
            return True
        moment = datetime.fromtimestamp(at_ms / 1000, self.zone)
        clock, day = f"{moment:%H:%M}", moment.weekday()
        today, yesterday = self._spans(day), self._spans(day - 1)
        # A span that ends no later than it starts runs past midnight.
        return any(start <= clock and (clock < end or end <= start) for start, end in today) or any(
            clock < end <= start for start, end in yesterday
        )

    def _spans(self, day: int) -> list[list[str]]:
        return [span.split("-") for span in self.opening_hours.get(_WEEKDAYS[day], [])]
