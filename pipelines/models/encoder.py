"""An int8 transformer on the CPU, with one queue in which shoppers' questions go first."""

import asyncio
import itertools
import os
import queue
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from pipelines.models.card import CARD_FILE, ModelCard

# A batch cannot be interrupted, so this bounds how long a question waits behind an import.
_BATCH_TOKENS = 320
_MOST_THREADS = 4
# No token is longer than this, so the tokenizer need not read further than window * this.
_CHARACTERS_A_TOKEN = 16

Pooled = NDArray[np.float32]
Text = str | tuple[str, str]


@dataclass(order=True)
class _Job:
    is_background: bool
    number: int
    encodings: Sequence[Encoding] = field(compare=False)
    result: Future[Pooled] = field(compare=False, default_factory=Future)


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.card = ModelCard.model_validate_json((folder / CARD_FILE).read_bytes())
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        tokenizer.padding, tokenizer.truncation = None, Truncation(self.card.window)
        self._tokenizer = tokenizer.compile()
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=threads)
        self._jobs: queue.PriorityQueue[_Job] = queue.PriorityQueue()
        self._numbers = itertools.count()
        threading.Thread(target=self._serve, name="encoder", daemon=True).start()

    async def encode_now(self, texts: Sequence[Text]) -> Pooled:
        return await self._submit([self._tokenise(text) for text in texts], is_background=False)

    async def encode_in_background(self, texts: Sequence[str]) -> Pooled:
        encodings = await asyncio.to_thread(lambda: [self._tokenise(text) for text in texts])
        order = np.argsort([len(encoding) for encoding in encodings], kind="stable")
        parts = [
            await self._submit(batch, is_background=True) for batch in _batches([encodings[i] for i in order])
        ]
        return np.concatenate(parts)[np.argsort(order)]

    def _tokenise(self, text: Text) -> Encoding:
        def cleaned(part: str) -> str:
            part = part[: self.card.window * _CHARACTERS_A_TOKEN].strip()
            return part.lower() if self.card.lower_case else part

        return self._tokenizer.encode(cleaned(text) if isinstance(text, str) else [*map(cleaned, text)])

    def _submit(self, encodings: Sequence[Encoding], *, is_background: bool) -> asyncio.Future[Pooled]:
        job = _Job(is_background, next(self._numbers), encodings)
        self._jobs.put(job)
        return asyncio.wrap_future(job.result)

    def _serve(self) -> None:
        while True:
            job = self._jobs.get()
            if job.result.set_running_or_notify_cancel():
                try:
                    job.result.set_result(self._forward(job.encodings))
                except Exception as error:
                    job.result.set_exception(error)

    def _forward(self, encodings: Sequence[Encoding]) -> Pooled:
        ids = [encoding.ids for encoding in encodings]
        output = self._model.forward_batch(ids, token_type_ids=[encoding.type_ids for encoding in encodings])
        states = np.asarray(output.last_hidden_state)
        if self.card.pooling == "cls":
            return states[:, 0].copy()
        pool = np.mean if self.card.pooling == "mean" else np.max
        return np.stack([pool(state[: len(row)], axis=0) for state, row in zip(states, ids, strict=True)])


def _batches(shortest_first: Sequence[Encoding]) -> Iterator[list[Encoding]]:
    batch: list[Encoding] = []
    for encoding in shortest_first:
        if batch and (len(batch) + 1) * len(encoding) > _BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(encoding)
    yield batch
