"""The log, as text or as a JSON object a line, and in either form without tokens or keys."""

import json
import logging
import re
from datetime import UTC, datetime

_SECRET = re.compile(
    r"eyJ[\w-]{8,}(?:\.[\w-]*){0,2}|whsec_[\w+/=]+|\bsk-[\w-]{8,}|(?<=/bot)\d+:[\w-]+|(?<=Bearer )\S+"
    r"|(?i:(?<=token=)|(?<=secret=)|(?<=key=)|(?<=password=))[^&\s'\"]+|(?<=://)[^/\s@]*:[^/\s@]+(?=@)"
)


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__("%(message)s")
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        text = _SECRET.sub("***", super().format(record))
        if not self._as_json:
            return text
        line = {"time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")}
        line |= {"level": record.levelname.lower(), "logger": record.name, "message": text}
        about = {name: getattr(record, name) for name in ("tenant", "trace_id") if hasattr(record, name)}
        return json.dumps(line | about, ensure_ascii=False)


def use_format(*, as_json: bool) -> None:
    for handler in logging.getLogger().handlers:
        handler.setFormatter(Formatter(as_json=as_json))
