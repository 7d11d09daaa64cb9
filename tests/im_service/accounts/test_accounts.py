import pytest

from im_service.settings import RateLimits
from tests.im_service.scenes import shopper, upload

ACCOUNTS, LOGIN = "/admin/api/im/accounts", "/admin/api/im/login"
PASSWORD = "correct horse battery"


@pytest.fixture
def settings(settings):
    return settings.model_copy(
        update={"limits": RateLimits(messages=5, uploads=2, logins=3, guests_per_address=3)}
    )


async def test_a_link_signs_in_once_and_only_a_hash_of_the_password_is_kept(live, settings):
    root, anyone = await live.staff(), live.caller()
    account = await root.post(ACCOUNTS, {"username": "ann"})
    code = (await root.post(f"{ACCOUNTS}/{account['admin_id']}/link"))["link"].rpartition("=")[2]

    assert await anyone.code("POST", LOGIN, json={"username": "ann", "password": ""}) == 401
    await anyone.post(f"{LOGIN}/link", {"code": code, "password": PASSWORD})
    ann = live.caller((await anyone.post(LOGIN, {"username": "ann", "password": PASSWORD}))["token"])

    assert (await ann.get("/admin/api/im/me"))["perms"] == ["im:reply", "im:view"]
    assert await anyone.code("POST", f"{LOGIN}/link", json={"code": code}) == 401
    assert not [file for file in settings.data_dir.glob("*.db*") if PASSWORD.encode() in file.read_bytes()]
    await root.put(f"{ACCOUNTS}/{account['admin_id']}", {"role": "editor"})
    assert await ann.code("GET", "/admin/api/im/me") == 401


async def test_nobody_grants_more_than_they_have(live):
    manager = await live.staff(perms=["im:view", "im:reply", "im:staff:manage"])

    assert await manager.code("POST", ACCOUNTS, json={"username": "eve", "role": "admin"}) == 403


async def test_guests_are_off_until_enabled_and_never_share_a_customers_id(live):
    root = await live.staff()
    assert await live.caller().code("POST", "/api/v1/im/guest") == 403

    await root.put("/admin/api/im/options", {"guests": True})
    guest = live.caller((await live.caller().post("/api/v1/im/guest"))["token"])
    assert (await guest.get("/api/v1/im/session"))["id"] != (await shopper(live, 1)).session_id

    await root.put("/admin/api/im/options", {"guests": False})
    assert await guest.code("GET", "/api/v1/im/session") == 401


async def test_limits_go_by_identity_so_a_neighbour_at_the_same_address_is_not_held_up(live):
    await live.services.tenants.change_options("default", {"guests": True})
    noisy, neighbour, anyone = await shopper(live, 1), await shopper(live, 2), live.caller()

    async def codes(caller, path, times, **body):
        return [await caller.code("POST", path, json=body) for _ in range(times)][-2:]

    assert await codes(noisy.rest, "/api/v1/im/messages", 6, content="hi") == [0, 429]
    assert await codes(neighbour.rest, "/api/v1/im/messages", 2, content="hi") == [0, 0]
    assert [await upload(noisy, method="code") for _ in range(3)] == [0, 0, 429]
    assert await codes(anyone, LOGIN, 4, username="ann", password="x") == [401, 429]
    assert await codes(anyone, LOGIN, 2, username="bob", password="x") == [401, 401]
    assert await codes(anyone, "/api/v1/im/guest", 4) == [0, 429]
