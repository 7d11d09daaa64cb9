"""Turns as OpenTelemetry spans, under the log's own trace ids. No shopper's words go into them."""

import random

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.trace import StatusCode

from im_service.desk.ledger import Ledger

_NS_A_MS = 1_000_000


class _OurIds(IdGenerator):
    trace_id = 0

    def generate_trace_id(self) -> int:
        return self.trace_id

    def generate_span_id(self) -> int:
        return random.getrandbits(64) or 1


class Spans:
    def __init__(self, endpoint: str) -> None:
        self._ids = _OurIds()
        self._provider = TracerProvider(
            resource=Resource({"service.name": "replydesk"}), id_generator=self._ids
        )
        self._provider.add_span_processor(
            BatchSpanProcessor(OTLPSpanExporter(f"{endpoint.rstrip('/')}/v1/traces"))
        )
        self._tracer = self._provider.get_tracer("replydesk")

    def record(self, ledger: Ledger) -> None:
        for event in ledger.recorder.written:
            if event["event"] not in ("ai_reply", "ai_failed"):
                continue
            self._ids.trace_id = int(event["trace_id"], 16)
            about = {"tenant": event["tenant"], "outcome": event["extra"].get("outcome", "failed")}
            about |= {f"stage.{line['stage']}.ms": line["ms"] for line in event["meta"].get("trace", ())}
            began = (event["created_at"] - event["latency_ms"]) * _NS_A_MS
            span = self._tracer.start_span("turn", attributes=about, start_time=began)
            span.set_status(StatusCode.OK if event["success"] else StatusCode.ERROR)
            span.end(event["created_at"] * _NS_A_MS)

    def close(self) -> None:
        self._provider.shutdown()
