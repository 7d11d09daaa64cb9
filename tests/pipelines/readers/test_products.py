import pytest

from pipelines.product import Product
from pipelines.readers.blocks import Record, UnreadableError
from pipelines.readers.formats import read_blocks
from pipelines.readers.products import products_of


def products(content, name="a.csv", currency=""):
    blocks = read_blocks(name, content.encode())
    return products_of((block for block in blocks if isinstance(block, Record)), currency)


def test_a_chinese_sheet_gives_products_without_the_shops_own_figures():
    sheet = "春季价目表\n货号;商品名称;售价（元）;成本价;库存;状态;颜色\n"
    sheet += "007;K15 水壶;129;40;1,200件;在售;白\n008;R20 锅;99;30;缺货;下架;\n"

    assert products(sheet) == [
        Product(id="007", sku="007", title="K15 水壶", price="129元", stock=1200, attributes={"颜色": "白"}),
        Product(id="008", sku="008", title="R20 锅", price="99元", stock=0, on_sale=False),
    ]


def test_a_sale_price_wins_and_only_web_links_pass():
    content = '[{"name": "Pan", "price": 30, "sale_price": 24.50, "url": "javascript:x", "in_stock": false}]'

    assert products(content, "a.json", "$") == [Product(id="Pan", title="Pan", price="$24.50", stock=0)]


@pytest.mark.parametrize(
    ("sheet", "reason"),
    [
        ("question,answer\nOpen?,Yes\n", "no products"),
        ("sku,title,price\nA,Pan,3\nA,Pot,4\n", "twice.*row 3"),
        ("sku,title,price\nA,Pan,3\nB,Pot,\n", "no price in row 3"),
        ("title,price,status\nPan,3,soon\n", "“soon” under “status” in row 2"),
    ],
)
def test_a_doubtful_row_is_refused_by_number(sheet, reason):
    with pytest.raises(UnreadableError, match=reason):
        products(sheet)
