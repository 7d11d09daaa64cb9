"""The shapes that every route shares: the envelope, pages and lenient filters."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from im_service.parsing import Id

T = TypeVar("T")

_LARGEST_PAGE = 100
_LAST_PAGE = 10**9


class Envelope(BaseModel, Generic[T]):
    code: int = 0
    msg: str = "success"
    data: T


class Page(BaseModel, Generic[T]):
    list: list[T]
    total: int
    page: int
    size: int


def ok(data: T) -> Envelope[T]:
    return Envelope(data=data)


def failure(code: int, message: str, *, status: int) -> JSONResponse:
    headers = {"Retry-After": "60"} if code == 429 else None
    return JSONResponse({"code": code, "msg": message, "data": None}, status, headers)


def _none_if_unparsable(value: Any, parse: ValidatorFunctionWrapHandler) -> Any:
    try:
        return parse(value)
    except ValidationError:
        return None


# LYShop's consoles send `?status=` to mean "any".
NumberFilter = Annotated[Id | None, WrapValidator(_none_if_unparsable)]


@dataclass(frozen=True, slots=True)
class Paging:
    page: int
    size: int

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    def of(self, items: list[T], total: int) -> Envelope[Page[T]]:
        return ok(Page(list=items, total=total, page=self.page, size=self.size))


def _paging(default_size: int) -> Any:
    async def read(page: NumberFilter = None, size: NumberFilter = None) -> Paging:
        return Paging(
            min(max(page or 1, 1), _LAST_PAGE), size if size and 0 < size <= _LARGEST_PAGE else default_size
        )

    return Depends(read)


Paged = Annotated[Paging, _paging(20)]
PagedBy50 = Annotated[Paging, _paging(50)]
