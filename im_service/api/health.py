"""Whether the service is up."""

from pydantic import BaseModel

from im_service.api.routing import rest_router

router = rest_router("", "Health")


class Pong(BaseModel):
    pong: bool = True


@router.get("/ping")
async def ping() -> Pong:
    return Pong()
