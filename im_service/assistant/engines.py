"""Loaded pipelines. Tenants whose documents are the same share one."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

if TYPE_CHECKING:
    from pipelines.engine import Engine


class Engines:
    def __init__(self, extra_components: Sequence[str]) -> None:
        self._extra_components = extra_components
        self._by_text: WeakValueDictionary[str, Engine] = WeakValueDictionary()

    async def load(self, text: str, file_name: str) -> "Engine":
        engine = self._by_text.get(text) or await asyncio.to_thread(self._build, text, file_name)
        return self._by_text.setdefault(text, engine)

    def _build(self, text: str, file_name: str) -> "Engine":
        # Haystack takes a second to import, which neither the event loop nor every command should pay.
        from pipelines.engine import Engine
        from pipelines.loading import load_document

        return Engine(load_document(text, file_name=file_name, extra_components=self._extra_components))
