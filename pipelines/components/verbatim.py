from haystack import component

from pipelines.hits import Verdict
from pipelines.reply import Reply
from pipelines.turn import Turn
from pipelines.verbatim import verbatim_reply


@component
class Verbatim:
    """Stands in for `generate` when that is off: the shop's own text goes out, even with a chat model."""

    @component.output_types(reply=Reply)
    def run(self, turn: Turn, verdict: Verdict) -> dict[str, Reply]:
        return {"reply": verbatim_reply(turn, verdict)}
