"""Stored times are epoch milliseconds; they meet a time zone only on their way out."""

import time
from datetime import datetime, tzinfo


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def rfc3339(ms: int, zone: tzinfo) -> str:
    return datetime.fromtimestamp(ms / 1000, zone).isoformat(timespec="milliseconds")
