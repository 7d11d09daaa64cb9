import json

import pytest

from evaluation.scratch import filled
from pipelines.engine import Engine
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.loading import load_document
from pipelines.models.local import local_embedder, local_reranker
from pipelines.sources import Sources


@pytest.fixture
def asker():
    """Makes a function that puts questions to the default preset, on the real models."""

    async def asker(entries=(), products=(), **stages):
        models = Sources(index=KnowledgeIndex(None), embedder=local_embedder(), reranker=local_reranker())
        await models.reranker.warm_up()
        sources = await filled(models, entries, products)
        engine = Engine(load_document(json.dumps({"stages": stages}), file_name="pipeline.yaml"))
        return lambda question, history=(): engine.answer(question, sources, history=history)

    return asker
