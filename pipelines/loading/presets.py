"""Presets, and switching their stages."""

from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from pipelines.loading.graph import Graph, check_parameters
from pipelines.loading.registry import STAGES, STAND_INS, type_name
from pipelines.loading.source import Source

_FOLDER = files("pipelines") / "presets"
_RETRIEVERS = ("dense", "keyword")


def preset_names() -> list[str]:
    return sorted(
        file.name.removesuffix(".yaml") for file in _FOLDER.iterdir() if file.name.endswith(".yaml")
    )


def preset_text(name: str) -> str:
    return (_FOLDER / f"{name}.yaml").read_text(encoding="utf-8")


@dataclass
class _Switchboard:
    components: dict[str, dict[str, Any]]
    edges: list[dict[str, str]]
    off: set[str]


def graph_from_preset(source: Source, within: Source | None = None) -> Graph:
    """The graph of the preset that `source` extends, or else of `within`, without the stages that are off."""
    if within and "extends" not in source.data:
        board = _switched(_switchboard(within), source)
    else:
        board = _switchboard(source)
    if board.off.issuperset(_RETRIEVERS):
        raise source.error(("stages",), "`dense` and `keyword` are both off, so nothing can be found")
    if "fusion" in board.off and board.off.isdisjoint(_RETRIEVERS):
        raise source.error(("stages", "fusion"), "with `fusion` off, turn `dense` or `keyword` off as well")
    if "generate" in board.off and "web_search" not in board.off:
        raise source.error(("stages",), "`web_search` is on, but only `generate` can use what it finds")
    for name in [name for name in board.components if name in board.off]:
        del board.components[name]
        if name in STAND_INS:
            _replace(board, name, *STAND_INS[name])
        else:
            _bypass(board, name)
    return {"components": board.components, "connections": board.edges}


def _switchboard(source: Source) -> _Switchboard:
    name = source.data.get("extends", "default")
    if name not in preset_names():
        raise source.unknown(("extends",), "preset", name, preset_names())
    preset = Source(preset_text(name), f"preset {name}")
    if "extends" in preset.data:
        board = _switchboard(preset)
    else:
        board = _switched(_Switchboard(preset.data["components"], preset.data["connections"], set()), preset)
    return _switched(board, source)


def _switched(board: _Switchboard, source: Source) -> _Switchboard:
    for stage, setting in source.mapping(source.data.get("stages"), ("stages",)).items():
        where = ("stages", stage)
        if stage not in STAGES:
            raise source.unknown(where, "stage", stage, STAGES)
        parameters = dict(setting) if isinstance(setting, dict) else {"enabled": setting}
        is_on = parameters.pop("enabled", True)
        if not isinstance(is_on, bool):
            raise source.error(where, f"`{stage}` takes true, false or its parameters")
        board.off = board.off - {stage} if is_on else board.off | {stage}
        component = board.components[stage]
        component["init_parameters"] = component.get("init_parameters", {}) | parameters
        check_parameters(STAGES[stage], component["init_parameters"], source, where)
    return board


def _bypass(board: _Switchboard, name: str) -> None:
    """Connect what fed the stage to what it fed, where the port is the same."""
    incoming = [edge["sender"] for edge in board.edges if edge["receiver"].startswith(f"{name}.")]
    edges = []
    for edge in board.edges:
        sender, port = edge["sender"].split(".")
        if sender == name:
            edges += [edge | {"sender": earlier} for earlier in incoming if earlier.endswith(f".{port}")]
        elif not edge["receiver"].startswith(f"{name}."):
            edges.append(edge)
    board.edges = edges


def _replace(board: _Switchboard, name: str, new_name: str, stand_in: type) -> None:
    board.components[new_name] = {"type": type_name(stand_in)}
    ports = stand_in().__haystack_input__
    board.edges = [
        {end: port.replace(f"{name}.", f"{new_name}.") for end, port in edge.items()}
        for edge in board.edges
        if not edge["receiver"].startswith(f"{name}.") or edge["receiver"].split(".")[1] in ports
    ]
