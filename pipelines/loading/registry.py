"""The component types that a pipeline file may name.

Haystack's own allow-list always admits its fetchers, converters and generators, which can read files
and send environment variables anywhere. So every type is checked against this table first.
"""

import pkgutil
from collections.abc import Iterable

from pipelines.components.answer_gate import AnswerGate
from pipelines.components.dense import Dense
from pipelines.components.first_hit import FirstHit
from pipelines.components.fusion import Fusion
from pipelines.components.generate import Generate
from pipelines.components.hyde import Hyde
from pipelines.components.keyword import Keyword
from pipelines.components.multi_query import MultiQuery
from pipelines.components.products import Products
from pipelines.components.rerank import Rerank
from pipelines.components.review import Review
from pipelines.components.rewrite import Rewrite
from pipelines.components.stage import Stage
from pipelines.components.verbatim import Verbatim
from pipelines.components.web_search import WebSearch
from pipelines.errors import ReplydeskError

STAGES: dict[str, type[Stage]] = {
    stage.name: stage
    for stage in (
        *(Rewrite, Hyde, MultiQuery, Dense, Keyword, Fusion, Rerank, AnswerGate),
        *(Products, WebSearch, Generate, Review),
    )
}
# What takes the place of a stage that is off, where the stages after it need its kind of output.
STAND_INS: dict[str, tuple[str, type]] = {
    "answer_gate": ("first_hit", FirstHit),
    "generate": ("verbatim", Verbatim),
}


def type_name(component: type) -> str:
    return f"{component.__module__}.{component.__name__}"


def allowed_types(operators_own: Iterable[str]) -> dict[str, type]:
    types: dict[str, type] = {type_name(each): each for each in (*STAGES.values(), FirstHit, Verbatim)}
    for name in operators_own:
        try:
            types[name] = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise ReplydeskError(
                f"The component {name} in the settings cannot be imported: {error}"
            ) from error
    return types
