"""Tokenizers, shared between the models that cut text alike: XLM-R's takes 300 MB."""

import hashlib
import json
import threading
from pathlib import Path
from typing import Any

from tokenizers import CompiledTokenizer, Tokenizer

# Exporters make one space of several in either of these ways.
_SQUEEZING = ({"type": "WhitespaceSplit"}, {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "})

_loaded: dict[str, CompiledTokenizer] = {}
_loading = threading.Lock()


def load_tokenizer(path: Path, fingerprint: str) -> CompiledTokenizer:
    """It neither pads nor truncates unless a call says so."""
    with _loading:
        if fingerprint not in _loaded:
            tokenizer = Tokenizer.from_file(path)
            tokenizer.padding = tokenizer.truncation = None
            _loaded[fingerprint] = tokenizer.compile()
        return _loaded[fingerprint]


def fingerprint_of(path: Path) -> str:
    described = json.loads(path.read_bytes())
    steps = [
        *_steps(described["normalizer"], "normalizers"),
        *_steps(described["pre_tokenizer"], "pretokenizers"),
    ]
    parts = [
        described["model"],
        described["post_processor"],
        [(token["id"], token["content"]) for token in described["added_tokens"]],
        [step for step in steps if step not in _SQUEEZING],
        any(step in _SQUEEZING for step in steps),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _steps(part: dict[str, Any] | None, name: str) -> list[Any]:
    return part.get(name, [part]) if part else []
