"""LYShop's 28 `ai_*` settings, read from a pipeline document and written back to it."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from im_service.assistant import ai_connections
from im_service.assistant.editing import Edit
from im_service.assistant.secrets import Keys
from im_service.errors import InvalidError
from pipelines.loading import PipelineDocument
from pipelines.loading.registry import STAGES

_MOST_WEB_PAGES = 8
_REWRITES = ("", "rewrite", "hyde", "multi")


class View:
    def __init__(self, text: str, document: PipelineDocument) -> None:
        self.text = text
        self.document = document
        self.on = document.stages
        self.written: dict[str, Any] = yaml.load(text, yaml.CSafeLoader)

    def parameter(self, stage: str, name: str) -> Any:
        """For a stage that is off, what it would be."""
        if stage in self.on:
            return self.on[stage][name]
        given = (self.written.get("stages") or {}).get(stage)
        return given[name] if isinstance(given, dict) and name in given else getattr(STAGES[stage](), name)


@dataclass(frozen=True)
class _Key:
    parse: Callable[[str], Any]  # gives None for "the preset's value"
    read: Callable[[View], Any]
    write: Callable[[Edit, View, Any], None]


def _flag(text: str) -> bool | None:
    return text.lower() in ("1", "true", "on", "yes") if text else None


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return None if not math.isfinite(number) else int(number) if number.is_integer() else number


def _count(text: str) -> float | None:
    return _number(text) or None


def _web_pages(text: str) -> float | None:
    count = _count(text)
    return count and min(count, _MOST_WEB_PAGES)


def _words(text: str) -> list[str] | None:
    return [word.strip() for word in re.split("[,，\n]", text) if word.strip()] or None


def _choice(key: str, *choices: str) -> Callable[[str], str | None]:
    def parse(text: str) -> str | None:
        if text and text.lower() not in choices:
            raise InvalidError(f"{key} is empty, or one of: {', '.join(filter(None, choices))}.")
        return text.lower() or None

    return parse


def _desk(name: str, parse: Callable[[str], Any]) -> _Key:
    return _Key(
        parse,
        lambda view: getattr(view.document.desk, name),
        lambda edit, _, to: edit.set("desk", name, to=to),
    )


def _parameter(stage: str, name: str, parse: Callable[[str], Any]) -> _Key:
    return _Key(
        parse,
        lambda view: view.parameter(stage, name),
        lambda edit, _, to: edit.set_parameter(stage, name, to),
    )


def _switch(stage: str) -> _Key:
    def write(edit: Edit, preset: View, on: bool | None) -> None:
        edit.switch(stage, stage in preset.on if on is None else on)

    return _Key(_flag, lambda view: stage in view.on, write)


def _is_hybrid(view: View) -> bool:
    return "dense" in view.on and "keyword" in view.on


def _write_hybrid(edit: Edit, preset: View, on: bool | None) -> None:
    if _is_hybrid(preset) if on is None else on:
        for stage in ("dense", "keyword", "fusion"):
            edit.switch(stage, True)
    else:
        edit.switch("keyword" if "dense" in preset.on else "dense", False)


def _write_recall(edit: Edit, _preset: View, top_k: int | None) -> None:
    for stage in ("dense", "keyword"):
        if edit.is_on(stage):
            edit.set_parameter(stage, "top_k", top_k)


def _read_rewrite(view: View) -> str:
    always = "rewrite" in view.on and view.parameter("rewrite", "use_model") in (True, "always")
    return (
        "multi" if "multi_query" in view.on else "hyde" if "hyde" in view.on else "rewrite" if always else ""
    )


def _write_rewrite(edit: Edit, _preset: View, mode: str | None) -> None:
    edit.switch("hyde", mode == "hyde")
    edit.switch("multi_query", mode == "multi")
    if mode == "rewrite":
        edit.switch("rewrite", True)
    if edit.is_on("rewrite"):  # it stays on to resolve follow-ups
        edit.set_parameter("rewrite", "use_model", "always" if mode == "rewrite" else "with_history")


# Switches stand before the parameters of their stages.
_KEYS = {
    "ai_enabled": _desk("ai_enabled", _flag),
    "ai_human_keywords": _desk("human_keywords", _words),
    "ai_auto_eval": _desk("auto_eval", _flag),
    "ai_timeout_sec": _Key(
        _count, lambda view: view.document.deadline, lambda edit, _, to: edit.set("deadline", to=to)
    ),
    "ai_hybrid": _Key(_flag, _is_hybrid, _write_hybrid),
    "ai_query_rewrite": _Key(_choice("ai_query_rewrite", *_REWRITES), _read_rewrite, _write_rewrite),
    "ai_product_search": _switch("products"),
    "ai_web_search_enabled": _switch("web_search"),
    "ai_web_search_provider": _Key(
        _choice("ai_web_search_provider", "serper"), lambda _: "serper", lambda *_: None
    ),
    "ai_temperature": _parameter("generate", "temperature", _number),
    "ai_system_prompt": _parameter("generate", "instructions", lambda text: text or None),
    "ai_top_k": _parameter("generate", "top_k", _count),
    "ai_recall_k": _Key(
        _count,
        lambda view: view.parameter("dense" if "dense" in view.on else "keyword", "top_k"),
        _write_recall,
    ),
    "ai_score_threshold": _parameter("dense", "min_cosine", _number),
    "ai_query_rewrite_n": _parameter("multi_query", "count", _count),
    "ai_web_search_top_k": _parameter("web_search", "top_k", _web_pages),
}


def read(view: View) -> dict[str, str]:
    shown = {name: _text(key.read(view)) for name, key in _KEYS.items()}
    return shown | ai_connections.read(view.document.connections)


def write(view: View, preset: View, form: Mapping[str, Any]) -> tuple[str, Keys]:
    """The file's new text and the keys to store. A form posts all it read, so only differences count."""
    shown = read(view)
    posted = {name: _tidy(_text(form[name])) for name in shown if name in form}
    changed = {name: text for name, text in posted.items() if text != _tidy(shown[name])}
    edit = Edit(view.text, view.on)
    untouched = edit.text
    for name, key in _KEYS.items():
        if name in changed:
            value = key.parse(changed[name])
            if (
                _text(key.read(preset) if value is None else value) != shown[name]
                or name == "ai_query_rewrite"
            ):
                key.write(edit, preset, value)
    keys = ai_connections.write(edit, view.document.connections, changed)
    return view.text if edit.text == untouched else edit.text, keys


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        return ",".join(value)
    return "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
