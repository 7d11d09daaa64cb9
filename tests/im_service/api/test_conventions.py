async def test_ping_is_bare_under_every_tenant_path(live):
    for path in ("/ping", "/t/default/ping"):
        assert (await live.http.get(path)).json() == {"pong": True}


async def test_any_origin_may_call(live):
    preflight = await live.http.options("/api/v1/im/session", headers={"Origin": "https://shop.example"})

    assert preflight.status_code == 204
    assert "Authorization" in preflight.headers["access-control-allow-headers"]
    assert (await live.http.get("/ping")).headers["access-control-allow-origin"] == "*"


async def test_an_unknown_route_answers_in_the_envelope(live):
    response = await live.http.get("/api/v1/im/nothing")

    assert (response.status_code, response.json()) == (404, {"code": 404, "msg": "Not Found", "data": None})
