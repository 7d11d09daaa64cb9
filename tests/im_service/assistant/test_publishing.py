import asyncio
from contextlib import asynccontextmanager

import pytest

from im_service.assistant import secrets, versions
from im_service.assistant.addresses import Addresses
from im_service.assistant.connections import MissingSecretError
from im_service.assistant.publishing import Change
from im_service.assistant.versions import ConflictError
from im_service.errors import InvalidError, NotFoundError
from im_service.jobs import running
from im_service.services import Services
from tests.im_service.live import eventually

QUESTION = "Can I get an invoice?"


@pytest.fixture
def save(settings):
    def save(text, tenant="default"):
        folder = settings.config_dir / "tenants" / tenant
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pipeline.yaml").write_text(text)

    return save


@asynccontextmanager
async def restarted(settings, **changes):
    services = Services(settings.model_copy(update=changes))
    try:
        yield services
    finally:
        await services.aclose()


async def reaches(services, number, tenant="default"):
    async def is_live():
        return (await services.assistant.live(tenant)).version.number == number

    await eventually(is_live)


async def test_a_saved_file_goes_live_with_no_turn_dropped(services, invoice, save, caplog):
    answers = []

    async def keep_asking():
        while True:
            answers.append(await services.assistant.answer("default", QUESTION))
            await asyncio.sleep(0.002)

    async with running([services.assistant.run, keep_asking]):
        await eventually(lambda: answers)
        save("extends: keyword\n")
        await eventually(lambda: answers[-1].version == 1)
        save("extends: keyword\nstages:\n  rernak: true\n")
        await eventually(lambda: services.assistant.files.problems)
        assert (await services.assistant.answer("default", QUESTION)).version == 1
        save("extends: keyword\nstages:\n  review: false\n")
        await eventually(lambda: answers[-1].version == 2)
    assert {answer.reply.text for answer in answers} == {"Invoices are sent by email."}
    assert caplog.text.count("pipeline.yaml, line 3: there is no stage `rernak`; did you mean `rerank`?") == 1
    assert not services.assistant.files.problems


async def test_a_restart_keeps_a_rollback_and_a_later_edit_says_what_it_replaces(
    services, settings, save, caplog, on_both_databases
):
    save("extends: keyword\n")
    await reaches(services, 1)
    await services.assistant.publisher.roll_back("default", None, origin="command")
    async with restarted(settings) as again:
        assert (await again.assistant.live("default")).version.text == versions.BUILT_IN.text
    save("extends: keyword\ndeadline: 5\n")
    async with restarted(settings) as again:
        assert (await again.assistant.live("default")).version.number == 3
    assert "replaces version 2, which came from the command" in caplog.text
    await reaches(services, 3)


async def test_a_file_waits_for_its_tenant_and_its_key(services, save, chat):
    save(f"connections: {{chat: {{url: '{chat.url}', model: m, secret: main}}}}\n", "late")
    problems = services.assistant.files.problems
    async with running([services.assistant.run]):
        await eventually(lambda: "no tenant" in problems.get("late", ""))
        await services.tenants.add("late")
        await eventually(lambda: "secret set main" in problems.get("late", ""))
        await services.db.write(secrets.store, "late", secrets.checked_key("main", chat.url, "k"))
        await reaches(services, 1, "late")


async def test_of_changes_made_to_one_version_only_one_is_published(services, publish, on_both_databases):
    texts = [f"deadline: {seconds}\n" for seconds in range(1, 6)]
    results = await asyncio.gather(*(publish(text, based_on=0) for text in texts), return_exceptions=True)
    assert sum(isinstance(result, ConflictError) for result in results) == 4
    assert await publish(texts[results.index(1)]) == 1
    with pytest.raises(NotFoundError):
        await services.assistant.publisher.roll_back("default", 2, origin="command")


async def test_a_gate_refuses_by_every_route_unless_forced(services, publish, save):
    async def gate(live, proposed):
        if "dense" in live.stages - proposed.stages:
            raise InvalidError("It answers less well.")

    services.assistant.publisher.gates.append(gate)
    save("extends: keyword\n")
    assert (await services.assistant.live("default")).version.number == 0
    with pytest.raises(InvalidError, match="less well"):
        await publish("extends: keyword\n")
    assert await publish("extends: keyword\n", force=True) == 1


async def test_a_version_that_no_longer_loads_gives_way_to_the_one_before(services, settings, publish):
    await publish("extends: keyword\n")
    broken = versions.Version(number=2, text="extends: withdrawn\n", origin="command", trusted=[])
    await services.db.write(versions.add, "default", broken)
    async with restarted(settings) as again:
        assert (await again.assistant.live("default")).version.number == 1


async def test_a_secret_resolves_only_in_its_tenant_and_for_its_address(
    services, publish, chat, on_both_databases
):
    def using(url):
        return f"connections: {{chat: {{url: '{url}', model: m, secret: main}}}}\n"

    await services.tenants.add("other")
    await services.db.write(secrets.store, "default", secrets.checked_key("main", f"{chat.url}/", "k"))
    for text, tenant in [(using(chat.url), "other"), (using(f"{chat.origin}/v2"), "default")]:
        with pytest.raises(MissingSecretError):
            await publish(text, tenant)
    await publish(using(chat.url))
    assert (await services.assistant.policy("default")).uses_chat_model
    await services.db.write(secrets.remove, "default", "main")
    assert (await services.assistant.newest("default")).clients.chat is None


async def test_an_admin_keeps_the_operators_address_but_cannot_add_one(services, publish, chat, with_chat):
    with pytest.raises(InvalidError, match="allowed_addresses"):
        await publish(with_chat, origin="console")
    await publish(with_chat, origin="command")
    await publish(with_chat + "deadline: 3\n", origin="console")
    with pytest.raises(InvalidError, match="allowed_addresses"):
        await publish(with_chat.replace("/v1", "/v2"), origin="console")
    await publish("extends: default\n", origin="console")
    await services.assistant.publisher.roll_back("default", None, origin="console")
    assert (await services.assistant.policy("default")).uses_chat_model


async def test_an_address_taken_off_the_list_is_no_longer_called(settings, chat, with_chat):
    async with restarted(settings, allowed_addresses=[chat.origin]) as services:
        await services.assistant.publisher.publish("default", Change(text=with_chat, origin="console"))
        assert (await services.assistant.policy("default")).uses_chat_model
    async with restarted(settings) as services:
        assert not (await services.assistant.policy("default")).uses_chat_model


@pytest.mark.parametrize(
    ("address", "allowed"),
    [
        ("https://models.example/team", True),
        ("https://MODELS.example:443/team/v1", True),
        ("http://a.gpu.example:8000/v1", True),
        ("https://models.example/teammate", False),
        ("https://models.example/team/../admin", False),
        ("https://models.example/team/%2e%2e/admin", False),
        ("https://models.example.other.example/team", False),
        ("https://models.example@other.example/team", False),
        ("http://models.example/team", False),
        ("http://a.gpu.example:8001/v1", False),
        ("http://other.example:8000/a.gpu.example", False),
        ("models.example/team", False),
        ("http://[", False),
    ],
)
def test_the_allow_list(address, allowed):
    assert Addresses(["https://models.example/team/", "http://*.gpu.example:8000"]).allows(address) == allowed
