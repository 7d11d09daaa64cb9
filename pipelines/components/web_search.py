"""Pages from the web, for the chat model to answer from."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from pipelines.components.stage import NotNeeded, Record, Stage, stage
from pipelines.hits import WebPage
from pipelines.turn import Turn


@stage
class WebSearch(Stage):
    """Searches the web through Serper. The shopper's question leaves the machine."""

    name = "web_search"
    outputs: ClassVar = {"pages": list[WebPage]}

    top_k: Annotated[int, Field(ge=1, le=8)] = 3

    async def work(self, turn: Turn, record: Record, query: str = "") -> dict[str, Any]:
        if turn.small_talk:
            raise NotNeeded("small talk")
        if turn.sources.web_search is None:
            raise NotNeeded("no search key")
        if turn.sources.chat is None:
            raise NotNeeded("no chat model to read the pages")
        record.update(query=query or turn.question, provider="serper")
        pages = await turn.sources.web_search.search(record["query"], self.top_k, turn.language)
        record.update(count=len(pages), pages=[{"title": page.title, "url": page.url} for page in pages])
        return {"pages": pages}
