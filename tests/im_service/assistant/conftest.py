import pytest

from im_service.assistant.publishing import Change
from im_service.knowledge.entries import EntryFields
from tests.stand_ins.services import OpenAIServer


@pytest.fixture
def chat():
    with OpenAIServer("Invoices come by email.") as server:
        yield server


@pytest.fixture
def publish(services):
    async def publish(text, tenant="default", origin="command", **details):
        change = Change(text=text, origin=origin, **details)
        return (await services.assistant.publisher.publish(tenant, change)).version.number

    return publish


@pytest.fixture
async def invoice(services):
    fields = EntryFields(title="Can I get an invoice?", text="Invoices are sent by email.")
    return await services.knowledge.entries.create("default", fields)


@pytest.fixture
def with_chat(chat):
    """A pipeline in which the chat model words every answer."""
    return (
        "stages: {generate: {verbatim_above: 1}}\n"
        f"connections:\n  chat: {{url: '{chat.url}', model: m}}\n"
    )
