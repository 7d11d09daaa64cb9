"""Web search through Serper."""

from pydantic import BaseModel, TypeAdapter

from pipelines.hits import WebPage
from pipelines.language import Language
from pipelines.models.endpoint import Endpoint


class _Result(BaseModel):
    title: str = ""
    link: str = ""
    snippet: str = ""


class _Results(BaseModel):
    organic: list[_Result] = []


_RESULTS = TypeAdapter(_Results)


class Serper:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint

    async def search(self, query: str, top_k: int, language: Language) -> list[WebPage]:
        body = {"q": query, "num": top_k, "hl": "zh-cn" if language == "zh" else "en"}
        results = await self._endpoint.call(body, _RESULTS)
        return [
            WebPage(result.title[:160], result.link, result.snippet[:300])
            for result in results.organic
            # The link is shown as a citation, and a cut one would lead elsewhere.
            if result.snippet and result.link.startswith(("http://", "https://")) and len(result.link) <= 2000
        ][:top_k]
