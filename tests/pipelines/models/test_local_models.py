import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pipelines.errors import ModelUnavailableError
from pipelines.models.local import LocalEmbedder, LocalReranker, local_embedder

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_bytes())


def replydesk(*arguments, cwd, **environment):
    command = [sys.executable, "-m", "im_service", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("model", REFERENCE["vectors"])
async def test_int8_vectors_hold_to_the_original_models(model):
    embedder, (query, *passages) = local_embedder(model), REFERENCE["texts"]

    ours = np.concatenate([await embedder.embed_queries([query]), await embedder.embed_passages(passages)])

    assert (ours * REFERENCE["vectors"][model]).sum(axis=1).min() > 0.99


@pytest.mark.parametrize("model", REFERENCE["logits"])
async def test_int8_logits_hold_to_the_original_rerankers(model):
    logits = await LocalReranker(model).score(REFERENCE["query"], REFERENCE["passages"])

    assert logits == pytest.approx(REFERENCE["logits"][model], abs=0.6)


async def test_passages_come_back_in_their_order_whatever_their_length():
    embedder, texts = local_embedder(), ["a long one " * 30, "short", "middling " * 5]

    together = await embedder.embed_passages(texts)

    alone = np.concatenate([await embedder.embed_passages([text]) for text in texts])
    assert (together * alone).sum(axis=1).min() > 0.995


async def test_a_fetched_folder_works_wherever_it_is_moved(tmp_path):
    fetched = replydesk("models", "fetch", "--to", "here", cwd=tmp_path, REPLYDESK_RERANK_MODEL="")
    assert fetched.returncode == 0, fetched.stderr

    moved = LocalEmbedder(str((tmp_path / "here").rename(tmp_path / "there")))

    assert moved.name == local_embedder().name
    assert np.allclose(await moved.embed_queries(["hi"]), await local_embedder().embed_queries(["hi"]))


def test_with_no_hub_questions_go_by_keyword_and_eval_refuses(tmp_path):
    (tmp_path / "faq.csv").write_text("question,answer\nDo you ship abroad?,To 12 countries.\n")
    own_set = Path(__file__).parents[3] / "benchmarks/data/en-shop"
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {name: str(tmp_path / name) for name in ("HF_HOME", "HF_HUB_CACHE", "HF_ASSETS_CACHE")}
        hub["HF_ENDPOINT"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        replydesk("import", "faq.csv", cwd=tmp_path, **hub)
        asked = replydesk("ask", "do you ship abroad", "--json", cwd=tmp_path, **hub)
        scored = replydesk("eval", own_set, cwd=tmp_path, **hub)

    assert json.loads(asked.stdout)["answer"] == "To 12 countries."
    assert "HF_ENDPOINT" in asked.stderr and "keyword" in asked.stderr
    assert (scored.returncode, scored.stdout) == (2, "")
    assert "HF_ENDPOINT" in scored.stderr and "Traceback" not in scored.stderr


def test_a_name_that_is_no_model_is_refused(tmp_path):
    with pytest.raises(ModelUnavailableError, match="neither a folder nor a name"):
        LocalEmbedder(str(tmp_path / "missing"))
