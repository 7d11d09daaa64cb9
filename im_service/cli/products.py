"""`replydesk products`."""

from dataclasses import asdict
from pathlib import Path

import click
from pydantic import ValidationError

from im_service.catalog.service import ShopApi
from im_service.cli.plumbing import Group, Invocation
from im_service.errors import InvalidError, describe
from pipelines.product import Product


@click.group("products", cls=Group)
def command() -> None:
    """Manage the product catalogue."""


@command.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--currency", default="", help="Put before prices that are bare numbers, such as ¥ or $.")
async def import_(run: Invocation, file: Path, currency: str) -> None:
    """Replace the catalogue by the products in a sheet or JSON file."""
    await (await run.services()).catalog.import_path(run.tenant, file, currency)
    await _show_count(run)


@command.command()
@click.argument("url")
@click.option("--every", default=15, metavar="MINUTES", help="How often the server syncs [15].")
@click.option("--currency", default="¥", help="Put before the prices [¥].")
async def connect(run: Invocation, url: str, every: int, currency: str) -> None:
    """Take the catalogue from a shop's product API, now and on a schedule."""
    try:
        api = ShopApi(url=url, every_minutes=every, currency=currency)
    except ValidationError as error:
        raise InvalidError(describe(error.errors())) from error
    await (await run.services()).catalog.connect(run.tenant, api)
    await _show_count(run)


@command.command()
async def sync(run: Invocation) -> None:
    """Fetch the connected shop's products now."""
    await (await run.services()).catalog.sync(run.tenant)
    await _show_count(run)


@command.command()
async def clear(run: Invocation) -> None:
    """Empty the catalogue, and stop syncing."""
    await (await run.services()).catalog.clear(run.tenant)
    await _show_count(run)


@command.command("list")
async def list_(run: Invocation) -> None:
    """List the products as they were read."""
    catalogs = (await run.services()).catalog
    products, source = await catalogs.products(run.tenant), await catalogs.source(run.tenant)
    text = "\n".join(filter(None, [*map(_line, products), source.error])) or "The catalogue is empty."
    run.show({"products": list(map(asdict, products)), "source": asdict(source)}, text)


def _line(product: Product) -> str:
    stock = "" if product.stock is None else f"{product.stock} in stock"
    state = stock if product.on_sale else "off sale"
    return "  ".join(filter(None, [product.sku, product.title, product.price, state]))


async def _show_count(run: Invocation) -> None:
    products = await (await run.services()).catalog.products(run.tenant)
    on_sale = sum(product.on_sale for product in products)
    text = f"The catalogue has {len(products):,} products, {on_sale:,} of them on sale."
    run.show({"products": len(products), "on_sale": on_sale}, text)
