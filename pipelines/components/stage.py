"""What every stage shares: its ports, its time limit, its line in the trace, and being skipped."""

import asyncio
import dataclasses
import inspect
import logging
import time
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, ClassVar, TypeVar, cast, dataclass_transform

import pydantic
from haystack import component, default_to_dict

from pipelines.errors import ReplydeskError
from pipelines.turn import Turn

logger = logging.getLogger(__name__)

Seconds = Annotated[float, pydantic.Field(gt=0, le=300)]
TopK = Annotated[int, pydantic.Field(ge=1, le=500)]
Share = Annotated[float, pydantic.Field(ge=0, le=1)]
Record = dict[str, Any]
StageType = TypeVar("StageType", bound="Stage")


class NotNeeded(Exception):
    """Raised by a stage that has nothing to do this turn; the message says why."""


@dataclasses.dataclass(kw_only=True, eq=False)
class Stage:
    """Subclass it under `@stage`, list `outputs`, and write `async def work(self, turn, record, ...)`.

    Fields are the YAML's parameters. The further arguments of `work` are the input ports, each with a
    default for when nothing arrives. `record` is the stage's line in the trace. A stage that is not
    needed, fails or runs late hands on the inputs that are named like its outputs.
    """

    name: ClassVar[str]
    outputs: ClassVar[dict[str, Any]]
    # An essential stage runs even when the turn's time is up, so that the shopper still gets an answer.
    essential: ClassVar[bool] = False
    work: ClassVar[Callable[..., Awaitable[dict[str, Any]]]]

    timeout: Seconds = 5.0

    def __post_init__(self) -> None:
        ports = list(inspect.signature(self.work, eval_str=True).parameters.values())[2:]
        for port in ports:
            component.set_input_type(cast(Any, self), port.name, port.annotation, port.default)
        component.set_output_types(self, **self.outputs)

    def to_dict(self) -> dict[str, Any]:
        return default_to_dict(self, **dataclasses.asdict(self))

    def run(self, turn: Turn, **inputs: Any) -> dict[str, Any]:
        return asyncio.run(self.run_async(turn, **inputs))

    async def run_async(self, turn: Turn, **inputs: Any) -> dict[str, Any]:
        record: Record = {"stage": self.name, "ms": 0.0}
        turn.trace.append(record)
        started = time.perf_counter()
        try:
            async with asyncio.timeout(
                self.timeout if self.essential else min(self.timeout, turn.seconds_left)
            ) as turn.limits[self.name]:
                return await self.work(turn, record, **inputs)
        except NotNeeded as reason:
            record["skipped"] = str(reason)
        except Exception as error:
            record["error"] = "timed out" if isinstance(error, TimeoutError) else str(error) or repr(error)
            record["skipped"] = "failed"
            foreseen = isinstance(error, ReplydeskError | TimeoutError)
            logger.warning("Stage %s was skipped: %s", self.name, record["error"], exc_info=not foreseen)
        finally:
            record["ms"] = round((time.perf_counter() - started) * 1000, 3)
        return {port: value for port, value in inputs.items() if port in self.outputs and value is not None}


@dataclass_transform(kw_only_default=True, eq_default=False)
def stage(cls: type[StageType]) -> type[StageType]:
    """Make a Haystack component whose parameters are checked when the pipeline loads."""
    config = pydantic.ConfigDict(extra="forbid", use_attribute_docstrings=True)
    checked = pydantic.dataclasses.dataclass(cls, kw_only=True, eq=False, config=config)
    return cast(type[StageType], component(cast(Any, checked)))
