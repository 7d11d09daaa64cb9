"""Checking a Haystack graph, and building it."""

import copy
from collections.abc import Mapping
from typing import Any

import networkx
import pydantic
from haystack import Pipeline
from haystack.core.errors import PipelineConnectError

from pipelines.hits import Verdict
from pipelines.loading.source import Source, Where
from pipelines.reply import Reply

Graph = dict[str, Any]

MOST_COMPONENTS = 40


def check_parameters(component: type, parameters: dict[str, Any], source: Source, where: Where) -> Any:
    _refuse_nested_types(parameters, source, where)
    try:
        return component(**copy.deepcopy(parameters))
    except pydantic.ValidationError as error:
        raise source.invalid(where, error, component) from None
    except Exception as error:
        raise source.error(where, str(error) or repr(error)) from error


def _refuse_nested_types(value: object, source: Source, where: Where) -> None:
    # Haystack turns any mapping with a `type` into an object: a secret, a store or a generator.
    if isinstance(value, dict):
        if "type" in value:
            raise source.error((*where, "type"), "a parameter cannot name a `type`")
        for key, inner in value.items():
            _refuse_nested_types(inner, source, (*where, key))
    elif isinstance(value, list):
        for position, inner in enumerate(value):
            _refuse_nested_types(inner, source, (*where, position))


def build_pipeline(graph: Graph, types: Mapping[str, type], source: Source) -> Pipeline:
    """As `Pipeline.from_dict` would, but of listed types only, and with errors that name their line."""
    pipeline = Pipeline()
    components = source.mapping(graph["components"], ("components",))
    if len(components) > MOST_COMPONENTS:
        raise source.error(("components",), f"a graph has at most {MOST_COMPONENTS} components")
    for name, settings in components.items():
        _add(pipeline, name, source.mapping(settings, ("components", name)), types, source)
    edges = graph.get("connections") or []
    if not isinstance(edges, list):
        raise source.error(
            ("connections",), "in a whole graph `connections` lists its edges; services go under `metadata`"
        )
    for position, edge in enumerate(edges):
        _connect(pipeline, edge, source, ("connections", position))
    _check_runnable(pipeline, source)
    return pipeline


def _add(
    pipeline: Pipeline, name: str, settings: dict[str, Any], types: Mapping[str, type], source: Source
) -> None:
    where = ("components", name)
    for key in settings.keys() - {"type", "init_parameters"}:
        raise source.unknown((*where, key), "setting", key, ["type", "init_parameters"])
    if str(settings.get("type")) not in types:
        raise source.unknown((*where, "type"), "allowed component type", settings.get("type"), types)
    if not name.isidentifier() or name.startswith("_"):
        raise source.error(where, "a component's name is made of letters, digits and `_`")
    where_set = (*where, "init_parameters")
    parameters = source.mapping(settings.get("init_parameters"), where_set)
    pipeline.add_component(name, check_parameters(types[settings["type"]], parameters, source, where_set))


def _connect(pipeline: Pipeline, edge: object, source: Source, where: Where) -> None:
    if not isinstance(edge, dict) or edge.keys() != {"sender", "receiver"}:
        raise source.error(where, "a connection has a `sender` and a `receiver`")
    for end, side in (("sender", "output_sockets"), ("receiver", "input_sockets")):
        ports = [f"{name}.{port}" for name, node in pipeline.graph.nodes.items() for port in node[side]]
        if edge[end] not in [*ports, *pipeline.graph.nodes]:
            raise source.unknown((*where, end), end, edge[end], ports)
    try:
        pipeline.connect(edge["sender"], edge["receiver"])
    except PipelineConnectError as error:
        raise source.error(where, str(error).splitlines()[0].rstrip(":")) from None


def _check_runnable(pipeline: Pipeline, source: Source) -> None:
    if not networkx.is_directed_acyclic_graph(pipeline.graph):
        raise source.error(("connections",), "the connections form a loop")
    for name, ports in pipeline.inputs().items():
        for port, details in ports.items():
            if details["is_mandatory"] and port != "turn":
                raise source.error(("components", name), f"nothing is connected to `{name}.{port}`")
    outputs = [
        socket.type for node in pipeline.graph.nodes.values() for socket in node["output_sockets"].values()
    ]
    if Reply not in outputs and Verdict not in outputs:
        raise source.error(("components",), "no component gives a verdict or a reply; add an answer gate")
