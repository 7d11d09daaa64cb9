"""Turning a BERT or XLM-R checkpoint into an int8 CTranslate2 folder, without torch."""

import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import Any, get_args

import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that some checkpoints use)
import numpy as np
from ctranslate2 import specs
from ctranslate2.specs.common_spec import Activation, EmbeddingsMerge
from ctranslate2.specs.model_spec import OPTIONAL
from numpy.typing import NDArray
from safetensors import safe_open

from pipelines.errors import ModelUnavailableError
from pipelines.models.card import CARD_FILE, HEAD_FILE, ModelCard, Pooling
from pipelines.models.tokenizer import fingerprint_of

Weights = dict[str, Any]  # each a slice of the checkpoint, read when indexed

_ACTIVATIONS = {"gelu": Activation.GELU, "gelu_new": Activation.GELUTanh, "relu": Activation.RELU}
_ROWS_AT_ONCE = 4096


def convert(source: Path, target: Path, name: str) -> None:
    for needed in ("config.json", "model.safetensors", "tokenizer.json"):
        if not (source / needed).is_file():
            raise ModelUnavailableError(f"The model {name} has no {needed}.")
    config = _read_json(source / "config.json")
    if (
        config.get("model_type") not in ("bert", "xlm-roberta")
        or config.get("position_embedding_type", "absolute") != "absolute"
        or config["hidden_act"] not in _ACTIVATIONS
    ):
        raise ModelUnavailableError(
            f"The model {name} is not a plain BERT or XLM-R: serve it over HTTP and add it as a connection."
        )
    # XLM-R keeps the first rows of its position table for padding.
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    with safe_open(source / "model.safetensors", "numpy") as checkpoint:
        names = checkpoint.keys()
        weights = {re.sub(r"^(bert|roberta)\.", "", key): checkpoint.get_slice(key) for key in names}
        card = _card(source, name, config["max_position_embeddings"] - first_position, weights)
        _save_encoder(weights, config, first_position, target)
        if card.role == "reranker":
            _save_head(weights, target)
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    (target / CARD_FILE).write_text(card.model_dump_json(indent=1), encoding="utf-8")


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _card(source: Path, name: str, positions: int, weights: Weights) -> ModelCard:
    with (source / "model.safetensors").open("rb") as file:
        stamped = f"{name}@{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
    tokenizer = fingerprint_of(source / "tokenizer.json")
    if any(key.startswith("classifier.") for key in weights):
        return ModelCard(name=stamped, role="reranker", window=positions, tokenizer=tokenizer)
    sentence = _read_json(source / "sentence_bert_config.json")
    prompts = _read_json(source / "config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and re.search(r"(?<![a-z\d])e5-", name.lower()):
        # E5 models need these prefixes, and state them only in their documentation.
        prompts = {"query": "query: ", "passage": "passage: "}
    return ModelCard(
        name=stamped,
        role="embedder",
        tokenizer=tokenizer,
        window=min(sentence.get("max_seq_length") or positions, positions),
        pooling=_pooling(source, name),
        lower_case=sentence.get("do_lower_case", False),
        query_prefix=prompts.get("query", ""),
        passage_prefix=prompts.get("document") or prompts.get("passage", ""),
    )


def _pooling(source: Path, name: str) -> Pooling:
    modules = {m["type"].rsplit(".")[-1]: m["path"] for m in _read_json(source / "modules.json")}
    if "Pooling" not in modules:
        return "mean"
    settings = _read_json(source / modules["Pooling"] / "config.json")
    modes = [settings["pooling_mode"]] if "pooling_mode" in settings else []
    modes += [key.split("_")[2] for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    if len(modes) != 1 or modes[0] not in get_args(Pooling) or "Dense" in modules:
        raise ModelUnavailableError(
            f"The model {name} needs more than CLS, mean or max pooling: serve it over HTTP and add it as "
            "a connection."
        )
    pooling: Pooling = modes[0]
    return pooling


def _save_encoder(weights: Weights, config: dict[str, Any], first_position: int, target: Path) -> None:
    def floats(key: str) -> NDArray[np.float32]:
        return np.asarray(weights[key][:], np.float32)

    def fill_linear(linear: Any, *names: str) -> None:
        linear.weight = np.concatenate([floats(f"{name}.weight") for name in names])
        linear.bias = np.concatenate([floats(f"{name}.bias") for name in names])

    def fill_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = floats(f"{name}.weight"), floats(f"{name}.bias")

    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=_ACTIVATIONS[config["hidden_act"]],
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    words = encoder.embeddings[0]
    words.weight, words.weight_scale = _quantised(weights["embeddings.word_embeddings.weight"])
    encoder.embeddings[1].weight = floats("embeddings.token_type_embeddings.weight")
    encoder.position_encodings.encodings = floats("embeddings.position_embeddings.weight")[first_position:]
    fill_norm(encoder.layernorm_embedding, "embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        at, attention = f"encoder.layer.{number}", layer.self_attention
        fill_linear(attention.linear[0], *(f"{at}.attention.self.{x}" for x in ("query", "key", "value")))
        fill_linear(attention.linear[1], f"{at}.attention.output.dense")
        fill_norm(attention.layer_norm, f"{at}.attention.output.LayerNorm")
        fill_linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        fill_linear(layer.ffn.linear_1, f"{at}.output.dense")
        fill_norm(layer.ffn.layer_norm, f"{at}.output.LayerNorm")

    model = specs.TransformerEncoderModelSpec(encoder)
    # We pass token ids, so the vocabulary only has to be the right length.
    model.register_vocabulary([str(number) for number in range(len(words.weight))])
    model.config.unk_token = "0"
    model.config.layer_norm_epsilon = config["layer_norm_eps"]
    model.validate()
    # The word table is kept out of this step, which would widen it to floats and quantise it again.
    table = words.weight, words.weight_scale
    words.weight = words.weight_scale = OPTIONAL
    model.optimize(quantization="int8")
    words.weight, words.weight_scale = table
    model.save(str(target))


def _quantised(table: Any) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """The word table in int8, a slice at a time: done at once, its float copies take over a gigabyte."""
    count, width = table.get_shape()
    whole, scales = np.empty((count, width), np.int8), np.empty(count, np.float32)
    for start in range(0, count, _ROWS_AT_ONCE):
        part = slice(start, min(start + _ROWS_AT_ONCE, count))
        rows = table[part].astype(np.float32)
        scales[part] = 127 / np.maximum(np.abs(rows).max(axis=1), 1e-12)
        whole[part] = np.rint(rows * scales[part, None])
    return whole, scales


def _save_head(weights: Weights, target: Path) -> None:
    hidden, output = ("classifier.dense", "classifier.out_proj")
    if "classifier.weight" in weights:
        hidden, output = ("pooler.dense", "classifier")
    head: dict[str, Any] = {
        f"{role}_{part}": weights[f"{layer}.{part}"][:].astype(np.float32)
        for role, layer in (("hidden", hidden), ("output", output))
        for part in ("weight", "bias")
    }
    np.savez(target / HEAD_FILE, **head)
