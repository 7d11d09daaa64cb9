from collections.abc import Sequence

from pipelines.turn import Said


def resolve(question: str, history: Sequence[Said]) -> tuple[str, str]:
    asked = [said.content for said in reversed(history) if said.role == "user"][:2]
    told = [said.content for said in reversed(history) if said.role == "assistant"][:1]
    return question, "\n".join(asked + told)[:400]
