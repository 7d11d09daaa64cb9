"""A tenant's pipeline file: a preset with switches, or a whole Haystack graph."""

import dataclasses
from collections.abc import Iterable
from typing import Annotated, Any

import pydantic
import yaml
from haystack import Pipeline

from pipelines.components.stage import Stage
from pipelines.loading.graph import Graph, build_pipeline
from pipelines.loading.presets import graph_from_preset
from pipelines.loading.registry import allowed_types
from pipelines.loading.source import Source, Where
from pipelines.models.connections import Connection, Connections
from pipelines.tools import HttpToolSettings, Name

_GRAPH_KEYS = (
    "components",
    "connections",
    "metadata",
    "max_runs_per_component",
    "connection_type_validation",
)


class DeskSettings(pydantic.BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
    ai_enabled: bool = True
    """Whether the AI answers first."""
    human_keywords: list[str] | None = None
    """Words that ask for a person, in place of the built-in ones."""
    auto_eval: bool = False
    """Whether a chat model should judge each answer."""


class Variant(pydantic.BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
    extends: str | None = None
    """A preset. Left out, the stages change those of this file."""
    stages: dict[str, Any] = {}


_Variants = Annotated[
    dict[Annotated[str, pydantic.Field(pattern=r"^.{1,64}$")], Variant], pydantic.Field(max_length=20)
]


class TenantSettings(pydantic.BaseModel, extra="forbid", frozen=True, use_attribute_docstrings=True):
    """What a pipeline file says beside its graph. A whole graph has these under `metadata`."""

    deadline: Annotated[float, pydantic.Field(gt=0, le=300)] = 12.0
    """Seconds that the stages of one turn share."""
    connections: Connections = Connections()
    desk: DeskSettings = DeskSettings()
    tools: Annotated[dict[Name, HttpToolSettings], pydantic.Field(max_length=20)] = {}
    scopes: _Variants = {}
    """Pipelines for conversations of one scope."""
    channels: _Variants = {}
    """Pipelines for one kind of channel, such as `voice` or `web`."""


@dataclasses.dataclass(frozen=True)
class PipelineDocument:
    graph: Graph
    pipeline: Pipeline
    deadline: float
    connections: Connections
    desk: DeskSettings
    tools: dict[str, HttpToolSettings]
    variants: dict[tuple[str, str], "PipelineDocument"]  # by "scopes" or "channels", and name

    @property
    def outside(self) -> list[tuple[str, Connection]]:
        """Everything with an address, by what it is called."""
        return [*self.connections.given(), *self.tools.items()]

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        """The stages that are on, each with all its parameters."""
        return {
            component.name: component.to_dict()["init_parameters"]
            for _, component in self.pipeline.walk()
            if isinstance(component, Stage)
        }

    def render(self) -> str:
        """Plain Haystack YAML, which also loads as a whole graph."""
        return yaml.safe_dump(self.graph, allow_unicode=True, sort_keys=False)

    def draw(self) -> str:
        """The graph in Mermaid. Haystack's own drawing would send it to a web service."""
        edges = self.pipeline.graph.edges(data=True)
        arrows = [
            f"  {sender} -- {edge['from_socket'].name} --> {receiver}" for sender, receiver, edge in edges
        ]
        return (
            "\n".join(["flowchart TD", *(f"  {name}" for name in self.pipeline.graph.nodes), *arrows]) + "\n"
        )


def load_document(text: str, *, file_name: str, extra_components: Iterable[str] = ()) -> PipelineDocument:
    source = Source(text, file_name)
    if "components" in source.data:
        graph, settings = _whole_graph(source)
    else:
        graph, settings = _extended_preset(source)
    types, variants = allowed_types(extra_components), {}
    is_whole = "components" in source.data
    for kind in ("scopes", "channels"):
        for name, variant in getattr(settings, kind).items():
            part = source.part(
                ("metadata", kind, name)[not is_whole :], variant.model_dump(exclude_none=True)
            )
            own = graph_from_preset(part, None if is_whole else source)
            variants[kind, name] = _built(own, settings, types, part, {})
    return _built(graph, settings, types, source, variants)


def _built(
    graph: Graph,
    settings: TenantSettings,
    types: dict[str, type],
    source: Source,
    variants: dict[tuple[str, str], PipelineDocument],
) -> PipelineDocument:
    pipeline = build_pipeline(graph, types, source)
    components = {}
    for name, written in graph["components"].items():
        built = pipeline.get_component(name)
        components[name] = built.to_dict() if isinstance(built, Stage) else {"init_parameters": {}} | written
    plain = {
        "components": components,
        "connections": graph.get("connections") or [],
        "metadata": settings.model_dump(mode="json", exclude_unset=True),
    }
    return PipelineDocument(
        plain, pipeline, settings.deadline, settings.connections, settings.desk, settings.tools, variants
    )


def _whole_graph(source: Source) -> tuple[Graph, TenantSettings]:
    for key in source.data:
        if key in ("extends", "stages"):
            raise source.error((key,), f"`{key}` applies to presets only; a whole graph loads as written")
        if key not in _GRAPH_KEYS:
            raise source.unknown((key,), "setting", key, _GRAPH_KEYS)
    metadata = source.mapping(source.data.get("metadata"), ("metadata",))
    return source.data, _settings(metadata, source, ("metadata",))


def _extended_preset(source: Source) -> tuple[Graph, TenantSettings]:
    valid = ["extends", "stages", *TenantSettings.model_fields]
    for key in source.data:
        if key not in valid:
            raise source.unknown((key,), "setting", key, valid)
    given = {key: value for key, value in source.data.items() if key in TenantSettings.model_fields}
    return graph_from_preset(source), _settings(given, source, ())


def _settings(given: dict[str, Any], source: Source, where: Where) -> TenantSettings:
    try:
        return TenantSettings.model_validate(
            {key: value for key, value in given.items() if value is not None}
        )
    except pydantic.ValidationError as error:
        raise source.invalid(where, error, TenantSettings) from None
