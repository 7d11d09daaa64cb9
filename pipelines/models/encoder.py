"""An int8 transformer on the CPU, on which shoppers' questions never wait behind an import."""

import asyncio
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Truncation

from pipelines.models.card import CARD_FILE, ModelCard
from pipelines.models.tokenizer import load_tokenizer

# Each text runs on one core. Spread over several, it stalls whenever any of them is busy.
_LANES = min(os.cpu_count() or 1, 8)
_BATCH_TOKENS = 320
_QUIET_SECONDS = 2.0  # after a question, background work leaves a core free for this long
# No token is longer than this, so the tokenizer need not read further than window * this.
_CHARACTERS_A_TOKEN = 16

# CTranslate2 stops at AVX2 unless it is told more, and is a fifth slower for it.
if {"X86_V4", "AVX512_SKX"} & set(np.show_config("dicts")["SIMD Extensions"].get("found", ())):
    os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")

Pooled = NDArray[np.float32]
Text = str | tuple[str, str]


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.card = ModelCard.model_validate_json((folder / CARD_FILE).read_bytes())
        self._tokenizer = load_tokenizer(folder / "tokenizer.json", self.card.tokenizer)
        self._truncation = Truncation(self.card.window)
        self._model = ctranslate2.Encoder(
            str(folder), compute_type="int8", intra_threads=1, inter_threads=2 * _LANES
        )
        self._live = ThreadPoolExecutor(_LANES, "encoder")
        self._background = ThreadPoolExecutor(_LANES, "encoder-background")
        self._busy_until = 0.0

    async def encode_now(self, texts: Sequence[Text]) -> Pooled:
        """One text a job: padding costs more than batching saves."""
        self._busy_until = time.monotonic() + _QUIET_SECONDS
        loop = asyncio.get_running_loop()
        jobs = [loop.run_in_executor(self._live, self._forward, [self._tokenise(text)]) for text in texts]
        return await jobs[0] if len(jobs) == 1 else np.concatenate(await asyncio.gather(*jobs))

    async def encode_in_background(self, texts: Sequence[str]) -> Pooled:
        encodings = await asyncio.to_thread(lambda: [self._tokenise(text) for text in texts])
        order = np.argsort([len(encoding) for encoding in encodings], kind="stable")
        waiting = enumerate(_batches([encodings[position] for position in order]))
        done: dict[int, Pooled] = {}
        loop = asyncio.get_running_loop()

        async def lane(*, gives_way: bool) -> None:
            while not (gives_way and time.monotonic() < self._busy_until) and (job := next(waiting, None)):
                done[job[0]] = await loop.run_in_executor(self._background, self._forward, job[1])

        await asyncio.gather(*(lane(gives_way=number == 1) for number in range(_LANES)))
        return np.concatenate([done[number] for number in sorted(done)])[np.argsort(order)]

    def _tokenise(self, text: Text) -> Encoding:
        def cleaned(part: str) -> str:
            part = part[: self.card.window * _CHARACTERS_A_TOKEN].strip()
            return part.lower() if self.card.lower_case else part

        parts = cleaned(text) if isinstance(text, str) else [*map(cleaned, text)]
        return self._tokenizer.encode(parts, truncation=self._truncation)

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
