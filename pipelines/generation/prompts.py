"""Jinja prompts that a tenant may replace.

Jinja's sandbox limits neither time nor memory, so a prompt may use only a small part of the language,
in which nothing can be called, multiplied or looped over except the lists that it is given.
"""

import difflib
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

import jinja2
import pydantic
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from pipelines.errors import ReplydeskError
from pipelines.turn import Said, Turn

LONGEST_TEMPLATE = 10_000
LONGEST_OUTPUT = 100_000
DEEPEST_LOOP = 2

_RECENT_MESSAGES = 8
_LONGEST_MESSAGE = 1000
_LANGUAGE_NAMES = {"zh": "Chinese", "en": "English"}
_FILTERS = ("default", "length", "lower", "trim", "upper")
_ALLOWED = (
    *(nodes.Template, nodes.Output, nodes.TemplateData, nodes.Const, nodes.Name, nodes.Getattr, nodes.Filter),
    *(nodes.If, nodes.For, nodes.CondExpr, nodes.Compare, nodes.Operand, nodes.And, nodes.Or, nodes.Not),
)
# One value of each variable that every prompt gets, to try a prompt on when it is loaded.
_EXAMPLES = {"question": "?", "language": "English", "history": [Said("user", "?")]}

_JINJA = ImmutableSandboxedEnvironment(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.globals.clear()


@cache
def built_in(name: str) -> str:
    return files("pipelines").joinpath(f"presets/prompts/{name}.jinja").read_text(encoding="utf-8")


def recent_history(turn: Turn) -> list[Said]:
    return [Said(said.role, said.content[:_LONGEST_MESSAGE]) for said in turn.history[-_RECENT_MESSAGES:]]


def variables_of(turn: Turn, question: str) -> dict[str, Any]:
    return {"question": question, "language": _LANGUAGE_NAMES[turn.language], "history": recent_history(turn)}


def render(template: str, variables: Mapping[str, Any]) -> str:
    pieces, length = [], 0
    for piece in _compiled(template).generate(variables):
        length += len(piece)
        if length > LONGEST_OUTPUT:
            raise ReplydeskError(f"The prompt came to more than {LONGEST_OUTPUT:,} characters.")
        pieces.append(piece)
    return "".join(pieces).strip()


def checked_prompt(*, shared: bool = True, **examples: Any) -> pydantic.AfterValidator:
    """Checks a stage's prompt parameter. `examples` has a value for each variable of the stage's own."""
    variables = _EXAMPLES | examples if shared else examples

    def check(template: str) -> str:
        if len(template) > LONGEST_TEMPLATE:
            raise ValueError(f"a prompt has at most {LONGEST_TEMPLATE:,} characters")
        try:
            tree = _JINJA.parse(template)
            _check_node(tree, variables, loops=0)
            for name in sorted(meta.find_undeclared_variables(tree) - variables.keys()):
                nearest = difflib.get_close_matches(name, variables, n=1, cutoff=0)[0]
                raise ValueError(f"this prompt has no variable {name!r}; did you mean {nearest!r}?")
            render(template, variables)
        except jinja2.TemplateSyntaxError as error:
            raise ValueError(f"line {error.lineno} of the prompt: {error.message}") from None
        except (jinja2.TemplateError, TypeError, ReplydeskError) as error:
            raise ValueError(f"the prompt cannot be filled in: {error}") from None
        except (RecursionError, SyntaxError):
            raise ValueError("the prompt is nested too deeply") from None
        return template

    return pydantic.AfterValidator(check)


def _check_node(node: nodes.Node, variables: Mapping[str, Any], loops: int) -> None:
    where = f"line {node.lineno} of the prompt"
    if not isinstance(node, _ALLOWED):
        raise ValueError(f"{where}: a prompt may use only variables, filters, if and for")
    if isinstance(node, nodes.Filter) and node.name not in _FILTERS:
        raise ValueError(f"{where}: the filters are {', '.join(_FILTERS)}")
    if isinstance(node, nodes.For):
        loops += 1
        lists = [name for name, value in variables.items() if isinstance(value, list)]
        if not isinstance(node.iter, nodes.Name) or node.iter.name not in lists:
            raise ValueError(f"{where}: a loop can only go over {' or '.join(lists) or 'a list'}")
        if not isinstance(node.target, nodes.Name) or node.target.name in variables:
            raise ValueError(f"{where}: the loop's variable needs a name of its own")
        if loops > DEEPEST_LOOP:
            raise ValueError(f"{where}: loops go at most {DEEPEST_LOOP} deep")
    for child in node.iter_child_nodes():
        _check_node(child, variables, loops)


@lru_cache(maxsize=512)
def _compiled(template: str) -> jinja2.Template:
    return _JINJA.from_string(template)
