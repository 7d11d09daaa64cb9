"""An item of a shop's catalogue."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True, kw_only=True)
class Product:
    id: str
    title: str
    price: str  # as the shop shows it, with its currency sign
    stock: int | None = None  # None when the shop does not say
    on_sale: bool = True
    sku: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    url: str = ""
    image: str = ""
