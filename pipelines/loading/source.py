"""A YAML file that remembers the line of every value, so that errors can point at it."""

import copy
import difflib
from collections.abc import Iterable
from typing import Any

import pydantic
import yaml

from pipelines.errors import ReplydeskError

MOST_CHARACTERS = 200_000
MOST_LEVELS = 20

Where = tuple[str | int, ...]


class PipelineError(ReplydeskError):
    """A pipeline file cannot be used."""

    def __init__(self, file_name: str, line: int, problem: str) -> None:
        self.line, self.problem = line, problem if problem[-1] in "?." else f"{problem}."
        super().__init__(f"{file_name}, line {line}: {self.problem}")


class Source:
    def __init__(self, text: str, file_name: str) -> None:
        self.file_name = file_name
        self._lines: dict[Where, int] = {(): 1}
        if len(text) > MOST_CHARACTERS:
            raise self.error((), f"the file is longer than {MOST_CHARACTERS:,} characters")
        try:
            self._refuse_unbounded(text)
            self._note_lines(yaml.compose(text, yaml.CSafeLoader), ())
            data = yaml.load(text, yaml.CSafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise self._error_at(line, f"this is not valid YAML ({error.problem})") from None
        except (yaml.YAMLError, ValueError) as error:
            raise self.error((), f"this is not valid YAML ({str(error).splitlines()[0]})") from None
        if not isinstance(data, dict):
            raise self.error((), "expected settings such as `extends: default`")
        self.data: dict[str, Any] = data

    def part(self, where: Where, data: dict[str, Any]) -> "Source":
        """The value at `where` as a file of its own, whose errors name the lines of this one."""
        part = copy.copy(self)
        part.data = data
        part._lines = {
            key[len(where) :]: line for key, line in self._lines.items() if key[: len(where)] == where
        }
        return part

    def error(self, where: Where, problem: str) -> PipelineError:
        while where not in self._lines:
            where = where[:-1]
        return self._error_at(self._lines[where], problem)

    def unknown(self, where: Where, what: str, name: object, valid: Iterable[str]) -> PipelineError:
        choices = sorted(valid)
        nearest = difflib.get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
        hint = f"did you mean `{nearest[0]}`?" if nearest else f"choose from {', '.join(choices)}"
        return self.error(where, f"there is no {what} `{name}`; {hint}")

    def invalid(self, where: Where, error: pydantic.ValidationError, model: type) -> PipelineError:
        """The first of pydantic's complaints about the value at `where`, which should be a `model`."""
        first = error.errors()[0]
        inner = (*where, *first["loc"])
        if first["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
            return self.unknown(inner, "setting", inner[-1], _names_at(model, first["loc"][:-1]))
        message = first["msg"].removeprefix("Value error, ")
        return self.error(inner, f"`{'.'.join(map(str, inner))}`: {message[0].lower()}{message[1:]}")

    def mapping(self, value: object, where: Where) -> dict[str, Any]:
        if value is None:
            return {}
        if not isinstance(value, dict):
            raise self.error(where, f"`{where[-1]}` should hold `name: value` lines")
        return value

    def _error_at(self, line: int, problem: str) -> PipelineError:
        return PipelineError(self.file_name, line, problem)

    def _refuse_unbounded(self, text: str) -> None:
        level = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            level += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            line = event.start_mark.line + 1 if event.start_mark else 1
            if level > MOST_LEVELS:
                raise self._error_at(line, f"values are nested more than {MOST_LEVELS} deep")
            if isinstance(event, yaml.AliasEvent):
                raise self._error_at(line, "YAML aliases are not allowed; write the value out")

    def _note_lines(self, node: yaml.Node | None, where: Where) -> None:
        if isinstance(node, yaml.SequenceNode):
            for position, item in enumerate(node.value):
                self._lines[*where, position] = item.start_mark.line + 1
                self._note_lines(item, (*where, position))
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                line = key.start_mark.line + 1
                if key.tag != "tag:yaml.org,2002:str":
                    raise self._error_at(line, "a name must be text; put it in quotes")
                if (*where, key.value) in self._lines:
                    raise self._error_at(line, f"`{key.value}` is given twice")
                self._lines[*where, key.value] = line
                self._note_lines(value, (*where, key.value))


def _names_at(model: type, path: Where) -> list[str]:
    schema = pydantic.TypeAdapter(model).json_schema()
    level: Any = schema
    for step in path:
        level = level.get("properties", {}).get(step) or next(
            iter(level.get("patternProperties", {}).values()), {}
        )
        references = [option["$ref"] for option in level.get("anyOf", [level]) if "$ref" in option]
        level = schema["$defs"][references[0].rsplit("/")[-1]] if references else level
    return list(level.get("properties", []))
