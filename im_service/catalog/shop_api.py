"""Reading a whole catalogue from a shop's paged product API, as LYShop serves it."""

import asyncio
from decimal import Decimal
from typing import Generic, TypeVar

import httpx
from pydantic import BaseModel, Field, ValidationError

from im_service.errors import InvalidError
from pipelines.product import Product
from pipelines.readers.products import web_address

T = TypeVar("T")

_PAGE_SIZE = 100
_MOST_PRODUCTS = 100_000
_LARGEST_REPLY = 32 * 2**20
_REQUESTS_AT_ONCE = 4
_REQUEST_SECONDS = 30
_ATTEMPTS = 3
_ON_SALE = 1
_UNKNOWN_PRODUCT = 10002


class _Attribute(BaseModel, coerce_numbers_to_str=True):
    name: str
    value: str


class _Variant(BaseModel):
    id: int
    attrs: list[_Attribute] | None = None
    price: Decimal = Field(ge=0, lt=10**12)
    stock: int | None = None
    sku_code: str = ""
    status: int | str = _ON_SALE


class _Item(BaseModel):
    id: int
    title: str
    subtitle: str | None = None
    cover: str | None = None
    price: Decimal = Field(ge=0, lt=10**12)
    stock: int | None = None
    status: int


class _Detail(BaseModel):
    skus: list[_Variant] | None = None


class _Page(BaseModel):
    items: list[_Item] | None = Field(alias="list")
    total: int


class _Envelope(BaseModel, Generic[T]):
    code: int
    data: T | None = None


async def fetch_products(url: str, currency: str) -> list[Product]:
    """Every product that is on sale; one with variants gives a product for each. All or an error."""
    async with await asyncio.to_thread(httpx.AsyncClient, timeout=None) as http:
        items = [item for item in await _list(http, url) if item.status == _ON_SALE]
        waiting, products = iter(items), {}

        async def add_variants() -> None:
            for item in waiting:
                detail = await _get(http, _below(url, item.id), _Envelope[_Detail])
                products[item.id] = _products(item, (detail and detail.skus) or [], currency)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(_REQUESTS_AT_ONCE):
                    group.create_task(add_variants())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
    return [product for item in items for product in products[item.id]]


async def _list(http: httpx.AsyncClient, url: str) -> list[_Item]:
    """A product that is added or removed meanwhile shifts the pages, and another could slip between two."""
    for _ in range(_ATTEMPTS):
        items: dict[int, _Item] = {}
        totals = set()
        for number in range(1, _MOST_PRODUCTS):
            address = httpx.URL(url).copy_merge_params({"page": number, "size": _PAGE_SIZE})
            if (page := await _get(http, address, _Envelope[_Page])) is None:
                raise _failure("has no product list at that address")
            if page.total > _MOST_PRODUCTS:
                raise _failure(f"lists more than the limit of {_MOST_PRODUCTS:,} products")
            totals.add(page.total)
            known = len(items)
            items.update((item.id, item) for item in page.items or ())
            if len(items) == known or len(items) >= page.total:
                break
        if totals == {len(items)}:
            return list(items.values())
    raise _failure("sent pages that do not add up to its total")


async def _get(http: httpx.AsyncClient, url: httpx.URL, shape: type[_Envelope[T]]) -> T | None:
    """None if there is no such thing."""
    body = bytearray()
    try:
        async with asyncio.timeout(_REQUEST_SECONDS), http.stream("GET", url) as response:
            if response.status_code == 404:
                return None
            if not response.is_success:
                raise _failure(f"answered HTTP {response.status_code}")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > _LARGEST_REPLY:
                    raise _failure("sent too large a reply")
        reply = shape.model_validate_json(body)
    except (httpx.HTTPError, TimeoutError) as error:
        raise _failure("cannot be reached") from error
    except ValidationError as error:
        raise _failure("sent a reply of an unknown shape") from error
    if reply.code not in (0, _UNKNOWN_PRODUCT):
        raise _failure(f"answered with code {reply.code}")
    return reply.data


def _below(url: str, product_id: int) -> httpx.URL:
    parsed = httpx.URL(url)
    return parsed.copy_with(path=f"{parsed.path.rstrip('/')}/{product_id}")


def _products(item: _Item, variants: list[_Variant], currency: str) -> list[Product]:
    def product(variant: _Variant | None) -> Product:
        offer = variant or item
        options = {option.name: option.value for option in (variant and variant.attrs) or ()}
        is_one_of_many = variant is not None and len(variants) > 1
        return Product(
            id=f"{item.id}-{offer.id}" if is_one_of_many else str(item.id),
            title=" ".join([item.title, *options.values()]) if is_one_of_many else item.title,
            price=currency + f"{offer.price:.2f}".removesuffix(".00"),
            stock=offer.stock and max(0, offer.stock),
            sku=variant.sku_code if variant else "",
            attributes=options | ({"subtitle": item.subtitle} if item.subtitle else {}),
            image=web_address(item.cover or ""),
        )

    if not variants:
        return [product(None)]
    return [product(variant) for variant in variants if variant.status in (_ON_SALE, "active", "")]


def _failure(what: str) -> InvalidError:
    return InvalidError(f"The shop's product API {what}; the catalogue stays as it was.")
