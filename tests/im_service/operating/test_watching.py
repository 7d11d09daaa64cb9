import json
import logging
import re
from importlib.util import find_spec
from pathlib import Path

import pytest
from sqlalchemy import update

from im_service.operating.logs import Formatter
from im_service.operating.retention import apply_retention
from im_service.services import Services
from im_service.settings import Settings, load_settings
from im_service.storage.tables.reports import events
from tests.im_service.live import free_port, serving
from tests.im_service.program import NO_MODELS, Program
from tests.im_service.scenes import shopper
from tests.stand_ins.server import StandIn
from tests.stand_ins.services import OpenAIServer


def test_doctor_says_what_works_and_what_to_mend(tmp_path):
    assert Program(tmp_path, **NO_MODELS).run("doctor")["ok"]
    closed = f"127.0.0.1:{free_port()}"
    with OpenAIServer() as model:
        given = {"redis_url": f"redis://:hunter2@{closed}", "qdrant": {"url": f"http://{closed}"}}
        given |= {
            "connections": {"chat": {"url": model.url, "model": "m"}, "rerank": {"url": f"http://{closed}"}}
        }
        (tmp_path / "config/tenants/default").mkdir(parents=True)
        (tmp_path / "config/settings.yaml").write_text(json.dumps(given))
        (tmp_path / "config/tenants/default/pipeline.yaml").write_text("stages: {rerenk: false}")
        done = Program(tmp_path, **NO_MODELS).attempt("doctor", "--json")

    amiss = {each["part"]: each["detail"] for each in json.loads(done.stdout)["findings"] if not each["ok"]}
    assert amiss.keys() == {"redis", "default: pipeline", "default: rerank service", "default: qdrant"}
    assert (
        done.returncode == 1
        and "`rerank`" in amiss["default: pipeline"]
        and "hunter2" not in done.stdout + done.stderr
    )


def test_a_log_line_is_json_without_tokens_or_keys():
    leaks = "ws?token=eyJhbGciOiJI.eyJ1c2Vy.c2ln /bot12:hush "
    leaks += "postgresql://me:hush@db Bearer hush corpsecret=hush&a=1"
    record = logging.makeLogRecord(
        {"msg": "Failed: %s", "args": (leaks,), "levelname": "ERROR", "trace_id": "abc"}
    )

    line = json.loads(Formatter(as_json=True).format(record))

    assert (line["level"], line["trace_id"]) == ("error", "abc") and not re.search(
        "hush|eyJ", line["message"]
    )


async def test_metrics_count_turns_and_are_not_for_strangers(live):
    async def turns():
        text = (await live.http.get("/metrics")).text
        return sum(map(float, re.findall(r"^replydesk_turn_seconds_count\S+ (\S+)", text, re.M)))

    before = await turns()
    await (await shopper(live)).socket.ask("Hello")

    assert await turns() == before + 1
    assert (await live.http.get("/metrics", headers={"X-Forwarded-For": "203.0.113.9"})).status_code == 401


async def test_old_log_entries_go_and_totals_and_transcripts_stay(live, on_both_databases):
    staff, customer = await live.staff(), await shopper(live)
    await customer.socket.ask("Hello")
    await live.services.db.write(lambda connection: connection.execute(update(events).values(created_at=1)))
    await customer.socket.ask("Thanks")

    await apply_retention(live.services)

    log = await staff.get("/admin/api/im/logs")
    assert log["total"] == len(log["list"]) == 3 and len(await customer.transcript()) == 4
    assert (await staff.get("/admin/api/im/analytics"))["summary"]["messages"] == 4


class Collector(StandIn):
    def answer(self, request):
        return 200, b""


@pytest.mark.skipif(not find_spec("opentelemetry.exporter"), reason="needs the extra: uv sync --extra otel")
async def test_a_turn_is_exported_under_its_trace_id_and_without_its_words(settings):
    with Collector() as collector:
        services = Services(settings.model_copy(update={"otlp_endpoint": collector.url}))
        async with serving(services) as live:
            reply = await (await shopper(live)).socket.ask("Any quinces?")
        await services.aclose()

    [export] = collector.requests
    assert export.path == "/v1/traces" and bytes.fromhex(reply["extra"]["trace_id"]) in export.raw
    assert b"stage.keyword.ms" in export.raw and b"quinces" not in export.raw


def test_the_example_settings_name_every_setting_and_load(tmp_path):
    example = (Path(__file__).parents[3] / "config/settings.example.yaml").read_text(encoding="utf-8")
    (tmp_path / "settings.yaml").write_text(re.sub(r"^# (?= *[a-z_0-9]+:)", "", example, flags=re.M))

    loaded = load_settings(tmp_path, tmp_path)

    assert loaded.model_fields_set == set(Settings.model_fields)
    assert all(
        getattr(loaded, name) == Settings.model_fields[name].default
        for name in ("limits", "hub", "retention")
    )
