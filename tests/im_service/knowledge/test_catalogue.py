from urllib.parse import parse_qs, urlsplit

import pytest

from im_service.catalog.service import ShopApi
from pipelines.errors import ReplydeskError
from tests.stand_ins.server import StandIn


class Shop(StandIn):
    """LYShop's public product routes."""

    def __init__(self):
        super().__init__()
        self.items = [
            {"id": n, "title": f"Kettle K{n}", "price": 100 + n, "stock": 3, "status": 1}
            for n in range(1, 131)
        ]

    def answer(self, request):
        url = urlsplit(request.path)
        if url.path != "/api/v1/products":
            data = self.items[int(url.path.rpartition("/")[2]) - 1] | {"skus": []}
        else:
            page, size = (int(parse_qs(url.query)[name][0]) for name in ("page", "size"))
            data = {"list": self.items[(page - 1) * size : page * size], "total": len(self.items)}
        return 200, {"code": 0, "msg": "success", "data": data}


async def test_a_synced_catalogue_has_current_prices_and_outlasts_a_failed_sync(editor):
    catalog = editor.services.catalog
    with Shop() as shop:
        await catalog.connect("default", ShopApi(url=shop.url))
        assert "¥225" in (await editor.ask("How much is the K125 kettle?")).text

        shop.items[124]["price"], shop.items[6]["status"] = 99, 0
        await catalog.sync("default")
        shop.failures = [404] * 100
        with pytest.raises(ReplydeskError):
            await catalog.sync("default")

    assert "¥99" in (await editor.ask("How much is the K125 kettle?")).text
    assert (await editor.ask("How much is the K7 kettle?")).products == ()


async def test_an_admin_cannot_point_the_sync_at_an_address_that_is_not_allowed(editor):
    with Shop() as shop:
        code = await editor.rest.code("PUT", "/admin/api/im/products/source", json={"url": shop.url})

    assert code in (400, 403) and not shop.requests
