"""Table rows and JSON records as products."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pipelines.product import Product
from pipelines.readers.blocks import Record, UnreadableError
from pipelines.readers.columns import SPREADSHEET_ERRORS, role_of, roles, spellings, yes_or_no
from pipelines.readers.text import one_line

_ROLES = roles(
    id="id productid itemid goodsid 商品id 产品id 商品编号 产品编号 编号",
    sku="""sku skucode variantsku sellersku itemnumber partnumber code
        货号 商品编码 产品编码 商家编码 编码 sku编码""",
    title="""title name product productname producttitle itemname item
        名称 商品 产品 商品名 商品名称 产品名称 商品标题 标题 品名 宝贝标题""",
    offer="saleprice currentprice specialprice 现价 促销价 活动价 优惠价",
    price="""price unitprice retailprice regularprice sellingprice variantprice
        价格 售价 单价 销售价 零售价 商品价格 一口价""",
    stock="""stock quantity qty inventory stockquantity stocklevel variantinventoryqty instock availability
        库存 库存量 库存数 库存数量 数量 可售库存""",
    on_sale="""onsale status active published enabled forsale
        状态 上架 在售 是否上架 是否在售 上架状态 商品状态""",
    url="url link producturl 链接 商品链接 网址",
    image="image images imageurl imagesrc cover picture 图片 主图 封面 图片链接",
    # Shoppers are shown the attributes, and these are the shop's own business or mere bookkeeping.
    private="""originprice originalprice compareatprice variantcompareatprice sort merchantid categoryid sales
        favoritecount isfavorited createdat updatedat handle no 序号 排序 原价 销量 创建时间 更新时间""",
)
_PRIVATE = re.compile(
    r"cost|margin|profit|supplier|wholesale|purchase|internal|成本|进价|进货|采购|毛利|利润|供应商|批发|内部"
)
_COUNT = re.compile(r"(-?\d{1,3}(?:[,. ]\d{3})+|-?\d{1,12})(?:[.,]0{1,2})? ?[^\d.,万千kK]*").fullmatch
_SOLD_OUT = {"outofstock", "soldout", "false", "no", "none", "缺货", "无货", "售罄", "已售罄", "无", "否"}
_UNIT = re.compile(r"[(（\[]\s*([$¥￥€£]|元|[A-Z]{3})\s*[)）\]]")
_MAX_ATTRIBUTE = 500


def products_of(records: Iterable[Record], currency: str = "") -> list[Product]:
    """`currency` is put before prices that are bare numbers."""
    products: dict[str, Product] = {}
    for record in records:
        if "title" not in _roles(record.names) or not {"price", "offer"} & set(_roles(record.names)):
            continue
        product = _product(record, currency)
        if product and products.setdefault(product.id, product) != product:
            raise UnreadableError(
                f"lists “{product.id}” twice with different values{_where(record)}. "
                "Give each product an SKU of its own."
            )
    if not products:
        raise UnreadableError("has no products. It needs columns such as title (名称) and price (价格).")
    return list(products.values())


@lru_cache(maxsize=256)
def _roles(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(
        "private" if _PRIVATE.search(spellings(name)[0]) else role_of(name, _ROLES) for name in names
    )


def _product(record: Record, currency: str) -> Product | None:
    fields: dict[str, str] = {}
    attributes = {}
    on_sale = True
    for name, role, value in zip(record.names, _roles(record.names), record.values, strict=True):
        if not value or value in SPREADSHEET_ERRORS:
            continue
        if role in ("price", "offer"):
            value = _with_currency(value, name, currency)
        if role == "on_sale":
            on_sale = _is_on_sale(value, name, record) and on_sale
        elif role == "stock" and _count(value) is None:
            attributes[name] = value
        elif role:
            fields.setdefault(role, one_line(value))
        elif name:
            attributes[name] = value[:_MAX_ATTRIBUTE]
    price = fields.get("offer") or fields.get("price", "")
    if "title" not in fields and not (price and {"sku", "id"} & set(fields)):
        return None  # a total or a remark
    if "title" not in fields or (on_sale and not any(map(str.isalnum, price))):
        lacking = "price" if "title" in fields else "title"
        raise UnreadableError(
            f"has a product with no {lacking}{_where(record)}. Fill it in, or remove the row."
        )
    return Product(
        id=fields.get("sku") or fields.get("id") or " ".join([fields["title"], *attributes.values()]),
        title=fields["title"],
        price=price,
        stock=_count(fields.get("stock", "")),
        on_sale=on_sale,
        sku=fields.get("sku", ""),
        attributes=attributes,
        url=web_address(fields.get("url", "")),
        image=web_address(fields.get("image", "")),
    )


def web_address(text: str) -> str:
    """Pages make links of these, so no other scheme may pass."""
    return text.split()[0].rstrip(",;") if text.startswith(("http://", "https://")) else ""


def _with_currency(price: str, column: str, currency: str) -> str:
    if not re.fullmatch(r"[\d.,]+", price):
        return price
    sign = unit[1] if (unit := _UNIT.search(column)) else currency
    return price + sign if sign == "元" else f"{sign} {price}" if sign.isalpha() else sign + price


def _is_on_sale(value: str, column: str, record: Record) -> bool:
    if (answer := yes_or_no(value)) is None:
        raise UnreadableError(f"has “{value}” under “{column}”{_where(record)}. Write yes or no there.")
    return answer


def _count(stock: str) -> int | None:
    if number := _COUNT(stock):
        return max(0, int(re.sub(r"[,. ]", "", number[1])))
    return 0 if re.sub(r"[\W_]", "", stock.casefold()) in _SOLD_OUT else None


def _where(record: Record) -> str:
    return f" in {record.location}" if record.location else ""
