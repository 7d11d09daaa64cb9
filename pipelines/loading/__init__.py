"""From a pipeline file to a checked Haystack graph."""

from pipelines.loading.document import PipelineDocument, load_document
from pipelines.loading.presets import preset_names, preset_text
from pipelines.loading.schema import json_schema

__all__ = ["PipelineDocument", "json_schema", "load_document", "preset_names", "preset_text"]
