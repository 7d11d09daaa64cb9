from collections.abc import Iterable
from dataclasses import dataclass

from pipelines.hits import ByReference
from pipelines.product import Product


@dataclass(frozen=True, slots=True)
class ProductMatch(ByReference):
    products: tuple[Product, ...] = ()


class Catalog:
    def __init__(self, products: Iterable[Product] = ()) -> None:
        self._products = [product for product in products if product.on_sale]
