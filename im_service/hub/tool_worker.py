"""Runs tool calls beside the conversation, and takes their results back to the assistant."""

import asyncio
from functools import partial

from pydantic import BaseModel

from im_service.clock import now_ms
from im_service.desk import phrases
from im_service.desk.ledger import Ledger, session_by_id
from im_service.desk.records import Session
from im_service.hub import turns
from im_service.hub.errands import Effect, ErrandError, ErrandWorker
from im_service.hub.responses import apology, response_of
from im_service.hub.tasks import Task
from im_service.hub.tools import CallContext, asking_in, tools_for
from pipelines.tools import ToolCall, ToolResult
from pipelines.turn import Said


class _Frozen(BaseModel):
    """The turn as it stood when the calls were asked for, whatever has been said or forgotten since."""

    question: str
    history: list[Said]
    results: list[ToolResult]
    calls: list[ToolCall]


class ToolWorker(ErrandWorker):
    async def run(self, task: Task) -> Effect:
        services, state = self.services, _Frozen.model_validate(task.payload)
        session = await services.db.read(session_by_id, self.tenant.name, task.session_id)
        numbered = enumerate(state.calls, len(state.results))
        ended = await asyncio.gather(
            *(self._call(session, task, *each) for each in numbered), return_exceptions=True
        )
        results = list(state.results)
        for result in ended:
            if isinstance(result, BaseException):
                raise result
            results.append(result)
        asking = await asking_in(services, session, state.history, results=results)
        answer = await services.assistant.answer(self.tenant.name, state.question, asking)
        response = response_of(state.question, answer.reply, answer.version, now_ms() - task.created_at)
        return partial(turns.conclude, ending=turns.Ending([task], response, state.history, results=results))

    def give_up(self, ledger: Ledger, task: Task, reason: str) -> None:
        response = apology(
            task.payload["question"], reason, ledger.now - task.created_at, phrases.LOOK_UP_FAILED
        )
        turns.conclude(ledger, turns.Ending([task], response, ()))

    async def _call(self, session: Session, task: Task, number: int, call: ToolCall) -> ToolResult:
        tools = {tool.name: tool for tool in await tools_for(self.services, session)}
        if call.name not in tools:
            raise ErrandError(f"There is no tool {call.name} any more.", is_final=True)
        context = CallContext(self.services, session, task.trace_id, f"{task.trace_id}-{number}")
        async with self.services.hub.tool_slots[self.tenant.name]:
            return ToolResult(call, await tools[call.name].execute(call.arguments, context))
