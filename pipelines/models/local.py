"""The embedder and the cross-encoder that run in this process, one copy of each."""

import asyncio
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache
from pathlib import Path

import numpy as np

from pipelines.errors import ModelUnavailableError
from pipelines.models.card import HEAD_FILE, Role
from pipelines.models.defaults import DEFAULT_EMBEDDER, DEFAULT_RERANKER
from pipelines.models.embedder import Vectors
from pipelines.models.encoder import Encoder
from pipelines.models.folders import int8_folder

# Long enough for the model's thread to take the GIL. It would else wait until the event loop idles.
_HAND_OVER_SECONDS = 1e-5
_loading = threading.Lock()


def _open(model: str, role: Role) -> tuple[Encoder, Path]:
    try:
        folder = int8_folder(model, role)
        encoder = Encoder(folder)
    except ModelUnavailableError:
        raise
    except Exception as error:
        raise ModelUnavailableError(f"The model {model} cannot be loaded: {error}") from error
    if encoder.card.role != role:
        raise ModelUnavailableError(f"The model {model} is no {role}.")
    return encoder, folder


class LocalEmbedder:
    def __init__(self, model: str) -> None:
        self._encoder, _ = _open(model, "embedder")
        self.name = self._encoder.card.name
        self.window = self._encoder.card.window

    async def embed_queries(self, texts: Sequence[str]) -> Vectors:
        prefix = self._encoder.card.query_prefix
        return _unit_rows(await self._encoder.encode_now([prefix + text for text in texts]))

    async def begin_query(self, text: str) -> asyncio.Task[Vectors]:
        """Returns with the model at work, beside whatever the caller does next."""
        embedding = asyncio.create_task(self.embed_queries([text]))
        await asyncio.sleep(0)
        time.sleep(_HAND_OVER_SECONDS)  # noqa: ASYNC251
        return embedding

    async def embed_passages(self, texts: Sequence[str]) -> Vectors:
        prefix = self._encoder.card.passage_prefix
        return _unit_rows(await self._encoder.encode_in_background([prefix + text for text in texts]))


def _unit_rows(rows: Vectors) -> Vectors:
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return rows


class _CrossEncoder:
    def __init__(self, model: str) -> None:
        self._encoder, folder = _open(model, "reranker")
        self._head = dict(np.load(folder / HEAD_FILE))

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        states = await self._encoder.encode_now([(query, passage) for passage in passages])
        hidden = np.tanh(states @ self._head["hidden_weight"].T + self._head["hidden_bias"])
        return [
            float(logit) for logit in hidden @ self._head["output_weight"][0] + self._head["output_bias"][0]
        ]


class LocalReranker:
    """Loads when first needed, so a shop that has only FAQs never pays for it."""

    is_local = True

    def __init__(self, model: str) -> None:
        self._model = model
        self._loaded: Future[_CrossEncoder] | None = None

    async def warm_up(self) -> _CrossEncoder:
        with _loading:
            if self._loaded is None:
                self._loaded = Future()
                # Marked as running, the load outlives a turn that gives up waiting for it.
                self._loaded.set_running_or_notify_cancel()
                threading.Thread(target=self._load, args=[self._loaded], daemon=True).start()
        return await asyncio.wrap_future(self._loaded)

    def _load(self, loaded: Future[_CrossEncoder]) -> None:
        try:
            loaded.set_result(_CrossEncoder(self._model))
        except ModelUnavailableError as error:
            loaded.set_exception(error)

    async def score(self, query: str, passages: Sequence[str]) -> list[float]:
        return await (await self.warm_up()).score(query, passages)


_embedders = cache(LocalEmbedder)
_opening_embedder = threading.Lock()


def local_embedder(model: str = DEFAULT_EMBEDDER) -> LocalEmbedder:
    """Blocks while the model is downloaded or loaded. A failure is not remembered."""
    with _opening_embedder:
        return _embedders(model)


@cache
def local_reranker(model: str = DEFAULT_RERANKER) -> LocalReranker:
    return LocalReranker(model)
