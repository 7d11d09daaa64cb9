"""Replies and pipelines as commands and the console show them."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel

from pipelines.reply import Citation, Outcome, Reply

if TYPE_CHECKING:
    from pipelines.loading import PipelineDocument


class ShownReply(BaseModel):
    outcome: Outcome
    answer: str
    citations: list[Citation]
    trace: list[dict[str, Any]]

    @classmethod
    def of(cls, reply: Reply) -> Self:
        return cls(
            outcome=reply.outcome, answer=reply.text, citations=list(reply.citations), trace=list(reply.trace)
        )


class ShownStage(BaseModel):
    name: str
    on: bool
    parameters: dict[str, Any]


class ShownEdge(BaseModel):
    sender: str
    receiver: str
    port: str


class ShownGraph(BaseModel):
    stages: list[ShownStage]
    can_switch: bool  # false for a whole graph
    layers: list[list[str]]  # the components; those of one layer do not wait for each other
    edges: list[ShownEdge]

    @classmethod
    def of(cls, text: str, document: "PipelineDocument") -> Self:
        import networkx
        import yaml

        from pipelines.loading.registry import STAGES

        on, graph = document.stages, document.pipeline.graph
        return cls(
            stages=[ShownStage(name=name, on=name in on, parameters=on.get(name, {})) for name in STAGES],
            can_switch="components" not in yaml.load(text, yaml.CSafeLoader),
            layers=list(networkx.topological_generations(graph)),
            edges=[
                ShownEdge(sender=sender, receiver=receiver, port=edge["from_socket"].name)
                for sender, receiver, edge in graph.edges(data=True)
            ],
        )
