"""The pages."""

from pathlib import Path

from fastapi.responses import FileResponse

from im_service.api.routing import rest_router

router = rest_router("", "Pages")

_WEB = Path(__file__).parents[1] / "web"


@router.get("/", include_in_schema=False)
async def chat_page() -> FileResponse:
    return FileResponse(_WEB / "plain_chat.html")
