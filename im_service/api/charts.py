"""The console's charts, drawn here so that its pages need no charting code."""

import asyncio
from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, Field

from im_service.api.access import AnyStaff
from im_service.api.routing import rest_router
from im_service.errors import InvalidError

router = rest_router("/admin/api/im", "Reports")

_Value = Annotated[float, Field(ge=0, le=1e12)]


class Chart(BaseModel):
    labels: list[Annotated[str, Field(pattern=r"^[0-9-]{1,10}$")]] = Field(min_length=1, max_length=400)
    series: list[list[_Value | None]] = Field(min_length=1, max_length=3)


@router.post("/chart", response_class=Response, responses={200: {"content": {"image/svg+xml": {}}}})
async def draw_chart(_: AnyStaff, chart: Chart) -> Response:
    """A line for each series, over days."""
    if any(len(values) != len(chart.labels) for values in chart.series):
        raise InvalidError("Each series needs a value for each label.")

    def draw() -> str:
        from evaluation.plots import plot  # slow to import

        series = {
            str(place): [each and round(each, 3) for each in values]
            for place, values in enumerate(chart.series)
        }
        return plot(chart.labels, series, legend=False)

    return Response(await asyncio.to_thread(draw), media_type="image/svg+xml")
