"""Changing one thing in a pipeline file, and leaving its comments and the rest as they were written."""

import io
from collections.abc import Collection, Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from im_service.assistant.setups import Setup
from im_service.errors import InvalidError


class Edit:
    """Takes a file that loads, and the stages that are on in it. A value of None removes a line."""

    def __init__(self, text: str, stages_on: Collection[str]) -> None:
        self._yaml = YAML()
        self._yaml.preserve_quotes = True
        self._yaml.width = 4096
        self._root = self._yaml.load(text)
        self._on = set(stages_on)
        self.is_whole_graph = "components" in self._root

    @property
    def text(self) -> str:
        written = io.StringIO()
        self._yaml.dump(self._root or {"extends": "default"}, written)
        return written.getvalue()

    def is_on(self, stage: str) -> bool:
        return stage in self._on

    def set(self, *path: str, to: Any) -> None:
        """Something beside the graph: `deadline`, or a value under `connections` or `desk`."""
        _put(self._root, ("metadata", *path) if self.is_whole_graph else path, to)

    def switch(self, stage: str, on: bool) -> None:
        if on == (stage in self._on):
            return
        if self.is_whole_graph:
            raise InvalidError(f"This pipeline is a whole graph; add or remove `{stage}` in its YAML.")
        self._on ^= {stage}
        self._write_stage(stage, "enabled", None)

    def set_parameter(self, stage: str, name: str, value: Any) -> None:
        if not self.is_whole_graph:
            self._write_stage(stage, name, value)
            return
        if stage not in self._on:
            raise InvalidError(f"This pipeline is a whole graph without `{stage}`; add that in its YAML.")
        for component in self._root["components"].values():
            if component["type"].startswith(f"pipelines.components.{stage}."):
                _put(component, ("init_parameters", name), value)

    def _write_stage(self, stage: str, name: str, value: Any) -> None:
        written = (self._root.get("stages") or {}).get(stage)
        parameters = written if isinstance(written, dict) else CommentedMap()
        _put(parameters, (name,), value)
        is_on = stage in self._on
        has_parameters = bool(parameters.keys() - {"enabled"})
        # Parameters alone would turn a stage on.
        _put(parameters, ("enabled",), None if is_on else False)
        _put(self._root, ("stages", stage), parameters if has_parameters else is_on)


def _put(mapping: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    name, *rest = path
    if rest:
        inner = mapping.get(name) or CommentedMap()
        _put(inner, tuple(rest), value)
        value = inner or None
    if value is None:
        mapping.pop(name, None)
    else:
        mapping[name] = _quoted(value)


def _quoted(value: Any) -> Any:
    """This library writes YAML 1.2, whose bare `no` or `12:30` the loader would not read as text."""
    if type(value) is list:
        return [_quoted(item) for item in value]
    if type(value) is dict:
        return {name if name.isidentifier() else _quoted(name): _quoted(item) for name, item in value.items()}
    return DoubleQuotedScalarString(value) if isinstance(value, str) else value


def changed(setup: Setup, changes: Mapping[tuple[str, str], Any]) -> str:
    """The setup's text with these values, by stage and parameter. The parameter `enabled` is the switch."""
    edit = Edit(setup.version.text, setup.stages)
    for (stage, name), value in changes.items():
        if name == "enabled":
            edit.switch(stage, value)
        else:
            edit.set_parameter(stage, name, value)
    return edit.text
