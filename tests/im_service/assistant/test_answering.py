import logging
import threading

import pytest

from im_service.assistant import local_embedding
from im_service.assistant.service import Asking
from im_service.errors import NotFoundError
from im_service.jobs import running
from im_service.knowledge.entries import EntryFields
from im_service.services import Services
from im_service.settings import RateLimits
from pipelines.errors import ModelUnavailableError
from pipelines.models.clients import ClientPool
from pipelines.models.connections import Connections
from tests.im_service.live import eventually

QUESTION = "Can I get an invoice?"


def line_of(answer, stage):
    return next(line for line in answer.reply.trace if line["stage"] == stage)


async def test_an_answer_names_the_version_that_gave_it(services, publish, invoice):
    first = await services.assistant.answer("default", QUESTION)
    await publish("extends: keyword\n")
    second = await services.assistant.answer("default", QUESTION)
    assert (first.version, second.version) == (0, 1)
    assert first.reply.text == second.reply.text == "Invoices are sent by email."


async def test_tenants_on_one_document_share_an_engine_and_nothing_else(services, invoice):
    await services.tenants.add("other")
    ours, theirs = [await services.assistant.live(tenant) for tenant in ("default", "other")]
    assert ours.engine is theirs.engine
    assert (await services.assistant.answer("other", QUESTION)).reply.outcome == "no_answer"
    with pytest.raises(NotFoundError):
        await services.assistant.answer("nobody", QUESTION)


async def test_the_policy_follows_the_document(services, publish, with_chat):
    policy = await services.assistant.policy("default")
    assert (policy.enabled, policy.human_keywords, policy.uses_chat_model) == (True, None, False)
    await publish(with_chat + "desk: {ai_enabled: false, human_keywords: [boss]}\n")
    policy = await services.assistant.policy("default")
    assert (policy.enabled, policy.human_keywords, policy.uses_chat_model) == (False, ("boss",), True)


@pytest.mark.parametrize("generated", [False, True])
async def test_an_entry_disabled_by_another_process_is_neither_sent_nor_prompted(
    services, settings, publish, invoice, chat, with_chat, generated
):
    await publish(with_chat if generated else "extends: keyword\n")
    assert (await services.assistant.answer("default", QUESTION)).reply.citations
    other = Services(settings)
    await other.knowledge.entries.update("default", invoice.id, EntryFields(enabled=False))
    await other.aclose()
    chat.requests.clear()
    assert (await services.assistant.answer("default", QUESTION)).reply.outcome == "no_answer"
    assert not chat.requests


async def test_an_entry_edited_while_the_model_writes_is_answered_again(
    services, publish, invoice, chat, with_chat
):
    await publish(with_chat)
    await services.assistant.answer("default", QUESTION)
    edited = threading.Event()
    chat.reply = lambda body: "By post." if "by post" in str(body) else ["By email. ", edited, "Bye."]
    deltas = []

    async def on_delta(text):
        deltas.append(text)
        await services.knowledge.entries.update("default", invoice.id, EntryFields(text="They come by post."))
        edited.set()

    assert (
        await services.assistant.answer("default", QUESTION, Asking(on_delta=on_delta))
    ).reply.text == "By post."
    assert "post" not in "".join(deltas)


class TestLimits:
    @pytest.fixture
    def settings(self, settings):
        return settings.model_copy(update={"limits": RateLimits(model_calls=2, model_calls_per_tenant=3)})

    async def test_past_the_limit_on_model_calls_the_entry_goes_out(
        self, services, publish, invoice, chat, with_chat
    ):
        await publish(with_chat)
        texts = [
            (await services.assistant.answer("default", QUESTION, Asking(user=user))).reply.text
            for user in "aaabb"
        ]
        worded, verbatim = "Invoices come by email.", "Invoices are sent by email."
        assert texts == [worded, worded, verbatim, worded, verbatim]
        assert len(chat.requests) == 3


class TestLocalModel:
    @pytest.fixture
    def settings(self, settings, tmp_path):
        (tmp_path / "model").mkdir()
        return settings.model_copy(update={"embedding_model": str(tmp_path / "model")})

    async def test_with_dense_off_no_model_is_loaded(self, services, publish, invoice, caplog):
        await publish("extends: keyword\n")
        await services.assistant.warm_up("default")
        assert await services.assistant.embedder("default") is None
        assert not caplog.records

    async def test_without_it_keywords_serve_and_entries_are_embedded_later(
        self, services, invoice, chat, caplog, monkeypatch
    ):
        monkeypatch.setattr(local_embedding, "FIRST_RETRY_SECONDS", 0.0)
        caplog.set_level(logging.INFO, local_embedding.__name__)
        for _ in range(3):
            with pytest.raises(ModelUnavailableError):
                await services.assistant.embedder("default")
            answer = await services.assistant.answer("default", QUESTION)
            assert answer.reply.citations
        assert "skipped" in line_of(answer, "dense")
        assert caplog.text.count("by keyword only") == 1

        async def is_embedded():
            return "hits" in line_of(await services.assistant.answer("default", QUESTION), "dense")

        async with ClientPool() as pool, running([services.knowledge.run]):
            arrived = pool.clients(Connections(embedding={"url": chat.url, "model": "e"}), str).embedder
            monkeypatch.setattr(local_embedding, "local_embedder", lambda name: arrived)
            await eventually(lambda: chat.requests)  # with no question asked
            await eventually(is_embedded)


class TestOperatorsConnection:
    @pytest.fixture
    def settings(self, settings, chat):
        given = {"chat": {"url": chat.url, "model": "house", "api_key": "operator-key"}}
        return settings.model_copy(update={"connections": given, "allowed_addresses": ["*"]})

    async def test_it_serves_tenants_that_name_none_and_lends_its_key_to_no_other(
        self, services, publish, invoice, chat, with_chat
    ):
        await publish("stages: {generate: {verbatim_above: 1}}\n")
        await services.assistant.answer("default", QUESTION)
        await publish(with_chat, origin="console")
        await services.assistant.answer("default", QUESTION)
        sent = [(request.body["model"], request.headers["Authorization"]) for request in chat.requests]
        assert sent == [("house", "Bearer operator-key"), ("m", None)]
