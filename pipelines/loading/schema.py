"""A JSON Schema of pipeline files, for editors."""

from typing import Any

import pydantic

from pipelines.loading.document import TenantSettings
from pipelines.loading.presets import preset_names
from pipelines.loading.registry import STAGES


def json_schema() -> dict[str, Any]:
    settings = TenantSettings.model_json_schema()
    definitions = settings.pop("$defs")
    switches = {}
    for name, stage in STAGES.items():
        parameters = pydantic.TypeAdapter(stage).json_schema()
        definitions |= parameters.pop("$defs", {})
        parameters["properties"]["enabled"] = {"type": "boolean"}
        switches[name] = {"anyOf": [{"type": "boolean"}, parameters]}
    extended_preset = settings | {
        "properties": settings["properties"]
        | {
            "extends": {"enum": preset_names()},
            "stages": {"type": "object", "properties": switches, "additionalProperties": False},
        }
    }
    whole_graph = {
        "type": "object",
        "required": ["components"],
        "properties": {
            "components": {"type": "object"},
            "connections": {"type": "array"},
            "metadata": settings,
        },
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Replydesk pipeline",
        "anyOf": [extended_preset, whole_graph],
        "$defs": definitions,
    }
