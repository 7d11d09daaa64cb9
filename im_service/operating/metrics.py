"""Figures for Prometheus. They name no tenant and no person."""

from prometheus_client import Counter, Gauge, Histogram

from im_service.desk.ledger import Ledger

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15)

REQUESTS = Histogram("replydesk_request_seconds", "REST calls.", ["route", "code"], buckets=_SECONDS)
SOCKETS = Gauge("replydesk_sockets", "Open sockets.")
TASKS = Gauge("replydesk_lanes", "Lanes of tasks that this process is working on.", ["kind"])
_DEAD_LETTERS = Counter("replydesk_dead_letters", "Tasks that were given up.")
_EVENTS = Counter("replydesk_events", "What the event log records.", ["event"])
_TURNS = Histogram("replydesk_turn_seconds", "From a question to its reply.", ["outcome"], buckets=_SECONDS)
_STAGE_SECONDS = Counter("replydesk_stage_seconds", "Time spent in each stage.", ["stage"])
_STAGE_FAILURES = Counter("replydesk_stage_failures", "Stages that failed or ran late.", ["stage"])


def count(ledger: Ledger) -> None:
    _DEAD_LETTERS.inc(ledger.given_up)
    for event in ledger.recorder.written:
        _EVENTS.labels(event["event"]).inc()
        if event["event"] == "ai_reply":
            _TURNS.labels(event["extra"]["outcome"]).observe(event["latency_ms"] / 1000)
            for line in event["meta"]["trace"]:
                _STAGE_SECONDS.labels(line["stage"]).inc(line["ms"] / 1000)
                if "error" in line:
                    _STAGE_FAILURES.labels(line["stage"]).inc()
