import os
import uuid

import numpy as np
import pytest

from im_service.settings import QdrantSettings
from pipelines.errors import ReplydeskError
from pipelines.index.qdrant import LOCAL, QdrantVectors
from tests.im_service.live import eventually
from tests.stand_ins.services import OpenAIServer

KNOWLEDGE = "/admin/api/im/knowledge"
QDRANT = os.environ.get("QDRANT_URL", LOCAL)


@pytest.fixture
async def server(editor):
    with OpenAIServer(dimensions=64) as server:
        await editor.connect(embedding={"url": server.url, "model": "first"})
        yield server


async def embedded(editor):
    async def is_done():
        progress = await editor.rest.get(f"{KNOWLEDGE}/progress")
        return progress["indexed"] == progress["total"]

    await eventually(is_done)
    await editor.services.knowledge.catch_up("default")


async def dense_line(editor, question):
    return next(line for line in (await editor.ask(question)).trace if line["stage"] == "dense")


async def test_case_4_another_model_embeds_everything_again(editor):
    await editor.upload("04-care-faq.csv")

    for dimensions, model in ((8, "a"), (16, "b"), (16, "c")):
        with OpenAIServer(dimensions=dimensions) as server:
            await editor.connect(embedding={"url": server.url, "model": model})
            assert "Hand wash in cold water" in (await editor.found("wool blanket"))[0]
            await embedded(editor)

            assert "Hand wash in cold water" in (await editor.found("wool blanket"))[0]
            assert (await dense_line(editor, "wool blanket"))["hits"]
            assert "How do I wash the wool blanket?" in str([request.body for request in server.requests])


async def test_case_7_every_row_gets_its_own_vector_within_the_batch_limit(editor, server):
    await editor.upload("07-many-rows.csv")
    await embedded(editor)

    index = (await editor.services.assistant.sources(await editor.services.assistant.live("default"))).index
    for entry in await editor.entries():
        own = np.array(server.vector(entry["title"], "first"))
        assert np.allclose(index.vectors.of(str(entry["id"]))[0], own / np.linalg.norm(own), atol=1e-6)
    assert "17:34" in (await editor.found("When does the Elmford pickup point close?"))[0]


async def test_text_is_found_at_once_and_marked_indexed_only_when_it_is(editor, server):
    server.failures = [400] * 1000

    await editor.upload("04-care-faq.csv")

    assert "Hand wash" in (await editor.found("wool blanket"))[0]
    with pytest.raises(ReplydeskError):
        await editor.services.knowledge.embed("default")
    assert {entry["indexed"] for entry in await editor.entries()} == {0}
    server.failures.clear()
    await embedded(editor)
    assert {entry["indexed"] for entry in await editor.entries()} == {1}


async def test_importing_again_embeds_only_what_changed(editor, server):
    await editor.upload("faq.csv", b"question,answer\nPostage?,$5\nReturns?,14 days\n")
    await embedded(editor)
    server.requests.clear()

    await editor.upload("faq.csv", b"question,answer\nPostage?,$6\nReturns?,14 days\n")
    await embedded(editor)

    sent = str([request.body["input"] for request in server.requests])
    assert "$6" in sent and "Returns" not in sent


async def test_a_reindex_that_fails_leaves_the_old_vectors_serving(editor, server):
    await editor.upload("04-care-faq.csv")
    await embedded(editor)

    server.failures = [400] * 1000
    assert await editor.rest.code("POST", f"{KNOWLEDGE}/reindex") == 400
    assert {entry["indexed"] for entry in await editor.entries()} == {1}

    server.failures.clear()
    assert await editor.rest.post(f"{KNOWLEDGE}/reindex") == {"indexed": 3, "finished": True}


async def test_qdrant_is_searched_once_it_agrees_and_memory_when_it_fails(editor, server, monkeypatch):
    async def own_collection(tenant):
        return QdrantSettings(url=QDRANT), name

    name = f"test_{uuid.uuid4().hex}"
    monkeypatch.setattr(editor.services.knowledge._mirror, "_qdrant_of", own_collection)
    await editor.upload("04-care-faq.csv")

    async def from_qdrant():
        line = await dense_line(editor, "wash the wool blanket")
        return line.get("store") == "qdrant" and line

    in_qdrant = await eventually(from_qdrant)
    monkeypatch.setattr(QdrantVectors, "nearest", None)
    in_memory = await dense_line(editor, "wash the wool blanket")

    assert (in_memory["store"], in_memory["hits"]) == ("memory", in_qdrant["hits"])


async def test_the_qdrant_stores_contract():
    store, axes = QdrantVectors(QDRANT, None, f"test_{uuid.uuid4().hex}", 3), np.eye(3, dtype=np.float32)

    await store.write({"a": axes[:2], "b": axes[2:]})
    await store.write({"b": axes[2:]})
    assert (await store.count(), await store.nearest(axes[1], 5)) == (3, ["a", "b"])

    await store.delete(["a"])
    assert await store.keys() == ({"b"}, set())
    await store.drop()
    await store.aclose()
