"""Who may read and do what. Most of these are faults of LYShop's own plugin."""

import re
import time

import jwt
import pytest
from websockets.exceptions import ConnectionClosed

from im_service.accounts.tokens import issue
from im_service.api.app import ROUTERS
from im_service.api.routing import guards_of
from tests.im_service.scenes import SESSIONS, agent, caught_up, handed_off, heard, shopper, teach, upload

ROUTES = [
    (method, route.path, list(guards_of(route.dependant)))
    for router in ROUTERS
    for route in router.routes
    for method in getattr(route, "methods", ())
]
GUARDED = [(method, path, guards[0]) for method, path, guards in ROUTES if guards]


def with_id(path, value=1):
    return re.sub(r"\{.*?\}", str(value), path)


def test_only_these_api_routes_are_open_to_anyone():
    assert {path for _, path, guards in ROUTES if not guards and "/api/" in path} == {
        *("/api/v1/im/guest", "/api/v1/im/shop", "/api/v1/im/files/{path:path}"),
        *("/api/v1/im/channels/{channel_id}", "/api/v1/im/links"),  # which check a signature themselves
        *("/admin/api/im/login", "/admin/api/im/login/link"),
    }


async def test_role_and_permission_are_checked_before_anything_else(live):
    customer, idle_admin, root = await live.customer(), await live.staff(perms=["im:*"]), await live.staff()

    for method, path, guard in GUARDED:
        assert await live.caller().code(method, with_id(path), content="{") == 401, path
        wrong = [root] if guard.role == "user" else [customer, *[idle_admin] * bool(guard.permission)]
        for caller in wrong:
            assert await caller.code(method, with_id(path), content="{") == 403, path


async def test_no_route_shows_or_changes_anything_of_another_tenant(live, on_both_databases):
    await live.services.tenants.add(
        "other", jwt_secret=(await live.services.tenants.get("default")).jwt_secret
    )
    ann, customer, root = await agent(live, perms=["*"]), await handed_off(live), await live.staff()
    await teach(live, "SECRET question", "SECRET answer")
    await customer.socket.say("SECRET words")
    file = await upload(customer, "SECRET.png")
    await root.post(f"{SESSIONS}/1/notes", {"content": "SECRET"})
    await root.post("/admin/api/im/auto-replies", {"keyword": "SECRET", "reply": "SECRET"})
    await root.post("/admin/api/im/saved-replies", {"shortcut": "SECRET", "content": "SECRET"})
    await root.post("/admin/api/im/accounts", {"username": "SECRET"})
    await customer.rest.post("/api/v1/im/feedback", {"session_id": 1, "rating": -1, "comment": "SECRET"})
    await caught_up(customer, ann)
    await live.services.web.save_all_deliveries()

    async def seen_by_the_owner():
        listed = [path for method, path, guard in GUARDED if (method, guard.role) == ("GET", "admin")]
        return [(await root.request("GET", with_id(path))).content for path in listed]

    await seen_by_the_owner()  # reading marks messages as read
    before = await seen_by_the_owner()
    strangers = {"user": await live.customer(1, "other"), "admin": await live.staff(1, tenant="other")}
    eavesdropper = await strangers["admin"].connect(sync=1, after=0)
    body = {"session_id": 1, "rating": 1, "content": "x", "title": "x", "to_staff_id": 2, "max_load": 9}
    body |= {"keyword": "x", "reply": "x", "shortcut": "x", "question": "secret question", "role": "editor"}
    for method, path, guard in GUARDED:
        for value in (1, -1):
            asked = {"params": {"session_id": 1}, "json": body}
            answer = await strangers[guard.role].request(method, with_id(path, value), **asked)
            assert b"SECRET" not in answer.content and b'"code":500' not in answer.content, (method, path)
        assert await live.caller(strangers[guard.role].token).code(method, with_id(path)) == 401, path

    assert (await live.http.get(f"/t/other/api/v1/im/files/{file['path']}")).status_code == 404
    await eavesdropper.settle()
    assert "SECRET" not in str(eavesdropper.unread) and "SECRET" in str(ann.socket.unread)
    assert await seen_by_the_owner() == before


async def test_a_customer_reads_and_rates_only_their_own_session(live):
    owner, other = await shopper(live, 1), await shopper(live, 2)
    theirs = {"session_id": owner.session_id}

    assert await other.rest.code("GET", "/api/v1/im/messages", params=theirs) == 403
    assert await other.rest.code("POST", "/api/v1/im/feedback", json=theirs | {"rating": 1}) == 403
    assert await owner.rest.code("POST", "/api/v1/im/feedback", json=theirs | {"rating": 5}) == 400


async def test_nobody_is_routed_to_without_im_reply_or_after_removal(live):
    await agent(live, 1, perms=["im:view"])
    removed, manager = await agent(live, 2), await live.staff(9, ["im:staff:manage"])
    [row] = await manager.get("/admin/api/im/staff")
    await manager.delete(f"/admin/api/im/staff/{row['id']}")
    await removed.rest.connect()

    assert (await (await handed_off(live)).session())["status"] == 1
    assert await manager.get("/admin/api/im/staff") == []


async def test_a_frame_is_built_from_the_saved_row_and_cannot_be_forged(live):
    ann, customer, victim = await agent(live), await handed_off(live, 1), await handed_off(live, 2)
    heard(ann)

    await customer.socket.say("hello", victim.session_id, sender_type=2, extra={"file_url": "javascript:x"})
    bad = [
        {"msg_type": "system"},
        {"msg_type": "html"},
        {"msg_type": "image", "extra": {"file_url": "http://x/a"}},
    ]
    for payload in [*bad, {"msg_type": "product_card", "extra": {"url": "javascript:x"}}, {"content": " "}]:
        await customer.socket.send("msg", {"content": "x"} | payload)
        assert (await customer.socket.next("error"))["payload"]["code"] == 400

    frame = await ann.socket.next("msg", content="hello")
    assert (frame["session_id"], frame["payload"]["sender_type"]) == (customer.session_id, 1)
    assert "extra" not in frame["payload"] and not heard(ann)


async def test_a_visitors_addresses_lose_their_tokens_and_a_stranger_is_no_proxy(live):
    customer = await live.customer()
    page = f"https://shop.example/chat?embed=1&token={customer.token}"
    headers = {"Referer": page, "X-Forwarded-For": "203.0.113.9"}

    session = await customer.data("GET", "/api/v1/im/session", params={"visitor_url": page}, headers=headers)

    assert session["visitor_url"] == session["visitor_referrer"] == "https://shop.example/chat?embed=1"
    assert session["visitor_ip"] == "127.0.0.1"


async def test_a_token_needs_hs256_and_an_expiry_and_its_socket_ends_with_it(live):
    tenant, claims = await live.services.tenants.get("default"), {"user_id": 1, "role": "user"}
    lasting = claims | {"exp": time.time() + 60}
    signed = [
        (claims, tenant.jwt_secret, "HS256"),
        (lasting, tenant.jwt_secret, "HS512"),
        (lasting, None, "none"),
    ]

    for token in (jwt.encode(*each) for each in signed):
        assert await live.caller(token).code("GET", "/api/v1/im/session") == 401
    socket = await live.caller(issue(tenant, 1, "user", hours=2 / 3600)).connect()
    with pytest.raises(ConnectionClosed, match="4401"):
        await socket.next("msg")


async def test_only_the_holder_replies_and_a_transfer_needs_an_available_colleague(live):
    ann, customer, bob = await agent(live, 1), await handed_off(live), await live.staff(2)
    path, words = f"{SESSIONS}/{customer.session_id}", {"content": "hi"}

    assert await bob.code("POST", f"{path}/reply", json=words) == 403
    assert await ann.rest.code("POST", f"{SESSIONS}/99/reply", json=words) == 404
    for target in (1, 2, 99):
        assert await ann.rest.code("POST", f"{path}/transfer", json={"to_staff_id": target}) == 400
    await ann.rest.post(f"{path}/close")
    assert await ann.rest.code("POST", f"{path}/reply", json=words) == 400
