"""The stock Haystack pipeline that we compare with. It runs in a Python environment of its own."""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_EMBED = """
import json, sys, time
from sentence_transformers import SentenceTransformer
model, texts = SentenceTransformer("paraphrase-multilingual-MiniLM-L12-v2"), json.load(sys.stdin)
model.encode(texts[:8])
started = time.perf_counter()
model.encode(texts)
print(time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Baseline:
    shared: Path
    python: Path

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds data/ and peer/")
        parser.add_argument("--peer", type=Path, required=True, help="the baseline environment's python")

    @classmethod
    def of(cls, arguments: argparse.Namespace) -> Self:
        return cls(arguments.shared, arguments.peer)

    @property
    def data(self) -> Path:
        return self.shared / "data"

    def figures(self, folder: Path, *, queries: int = 200, rerank: bool = False) -> dict[str, float]:
        options = ["--queries", str(queries), *([] if rerank else ["--skip-rerank"])]
        printed = self._run(self.shared / "peer/stock_haystack.py", folder, *options)
        return json.loads(printed.splitlines()[-1])

    def seconds_to_embed(self, texts: list[str]) -> float:
        return float(self._run("-c", _EMBED, stdin=json.dumps(texts)))

    def _run(self, *arguments: object, stdin: str = "") -> str:
        command = [self.python, *map(str, arguments)]
        # Our limit on NumPy's threads would hold torch to one core too.
        unlimited = {name: value for name, value in os.environ.items() if name != "OPENBLAS_NUM_THREADS"}
        return subprocess.check_output(
            command, input=stdin, text=True, env=unlimited, stderr=subprocess.DEVNULL
        )


def show(name: str, **figures: object) -> None:
    rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps({"benchmark": name, **rounded}, ensure_ascii=False), flush=True)
