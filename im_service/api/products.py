"""The product catalogue and its source."""

import asyncio
from typing import Annotated, Any

from fastapi import Form, UploadFile
from pydantic import BaseModel, Field

from im_service.api.access import KnowledgeEditor, Service
from im_service.api.envelope import Envelope, Page, Paged, ok
from im_service.api.knowledge_files import UPLOAD_LIMIT
from im_service.api.routing import rest_router
from im_service.catalog.service import ShopApi
from im_service.clock import rfc3339
from pipelines.product import Product

router = rest_router("/admin/api/im/products", "Products")


class CatalogSource(BaseModel):
    file_name: str
    url: str
    currency: str
    every_minutes: int
    loaded_at: str
    error: str = Field(description="Why the last sync failed. The products are those of the one before.")
    products: int
    on_sale: int


@router.get("")
async def list_products(
    who: KnowledgeEditor, services: Service, paging: Paged, keyword: str = ""
) -> Envelope[Page[Product]]:
    products = await services.catalog.products(who.tenant.name)
    if wanted := keyword.strip().casefold():
        products = await asyncio.to_thread(
            list, (p for p in products if wanted in f"{p.title} {p.sku}".casefold())
        )
    return paging.of(products[paging.offset : paging.offset + paging.size], len(products))


@router.get("/source")
async def get_source(who: KnowledgeEditor, services: Service) -> Envelope[CatalogSource]:
    source = await services.catalog.source(who.tenant.name)
    products = await services.catalog.products(who.tenant.name)
    shown: dict[str, Any] = vars(source) | {
        "loaded_at": rfc3339(source.loaded_at, who.tenant.zone) if source.loaded_at else ""
    }
    return ok(CatalogSource(**shown, products=len(products), on_sale=sum(p.on_sale for p in products)))


@router.post("/import", max_body_size=UPLOAD_LIMIT)
async def import_products(
    who: KnowledgeEditor,
    services: Service,
    file: UploadFile,
    currency: Annotated[str, Form(max_length=8)] = "",
) -> Envelope[CatalogSource]:
    """Replace the catalogue by a file's products, and stop syncing."""
    await services.catalog.import_file(who.tenant.name, file.filename or "", await file.read(), currency)
    return await get_source(who, services)


@router.put("/source")
async def connect_shop(who: KnowledgeEditor, services: Service, body: ShopApi) -> Envelope[CatalogSource]:
    """Take the catalogue from a shop's product API, now and on a schedule."""
    services.addresses.check(body.url)
    await services.catalog.connect(who.tenant.name, body)
    return await get_source(who, services)


@router.post("/sync")
async def sync_products(who: KnowledgeEditor, services: Service) -> Envelope[CatalogSource]:
    await services.catalog.sync(who.tenant.name)
    return await get_source(who, services)


@router.delete("")
async def clear_products(who: KnowledgeEditor, services: Service) -> Envelope[None]:
    await services.catalog.clear(who.tenant.name)
    return ok(None)
