"""A real server on a free port, and clients that talk to it as a front end would."""

import asyncio
import inspect
import json
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from urllib.parse import urlencode

import httpx
from websockets.asyncio.client import connect

from im_service.accounts.tokens import issue
from im_service.api.server import create_server, listen

PATIENCE = 30


async def eventually(check):
    """Wait until `check`, which may be a coroutine function, gives something true, and return that."""
    async with asyncio.timeout(PATIENCE):
        while True:
            result = check()
            if result := await result if inspect.isawaitable(result) else result:
                return result
            await asyncio.sleep(0.01)


def free_port():
    with listen("127.0.0.1", 0) as listener:
        return listener.getsockname()[1]


@asynccontextmanager
async def serving(services):
    server, listener = create_server(services), listen("127.0.0.1", 0)
    server.capture_signals = nullcontext
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    task = asyncio.create_task(server.serve([listener]))
    try:
        await eventually(lambda: server.started or task.done())
        async with AsyncExitStack() as stack:
            # Plain HTTP needs no certificates, which are slow to load.
            client = httpx.AsyncClient(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)
            yield Live(services, server.config.app, url, await stack.enter_async_context(client), stack)
    finally:
        server.should_exit = True
        await task


class Live:
    def __init__(self, services, app, url, http, stack):
        self.services, self.app, self.url, self.http, self.stack = services, app, url, http, stack

    async def customer(self, user_id=1, tenant="default"):
        token = issue(await self.services.tenants.get(tenant), user_id, "user")
        return self.caller(token, tenant)

    async def staff(self, user_id=1, perms=("*",), tenant="default"):
        token = issue(await self.services.tenants.get(tenant), user_id, "admin", perms=list(perms))
        return self.caller(token, tenant)

    def caller(self, token=None, tenant="default"):
        return Caller(self, token, "" if tenant == "default" else f"/t/{tenant}")


class Caller:
    """`get`, `post`, `put` and `delete` expect success and give the envelope's data."""

    def __init__(self, live, token, prefix):
        self.live, self.token, self.prefix = live, token, prefix

    async def request(self, method, path, headers=None, **options):
        bearer = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers = bearer | (headers or {})
        return await self.live.http.request(method, self.prefix + path, headers=headers, **options)

    async def code(self, method, path, **options):
        return (await self.request(method, path, **options)).json()["code"]

    async def data(self, method, path, **options):
        body = (await self.request(method, path, **options)).json()
        assert body["code"] == 0, body
        return body["data"]

    async def get(self, path, **params):
        return await self.data("GET", path, params=params or None)

    async def post(self, path, json=None, **options):
        return await self.data("POST", path, json=json, **options)

    async def put(self, path, json=None):
        return await self.data("PUT", path, json=json)

    async def delete(self, path):
        return await self.data("DELETE", path)

    async def connect(self, **query):
        """Open the socket. The frames sent on connecting are in `unread` when this returns."""
        query = urlencode({"token": self.token or "", **query})
        url = f"ws{self.live.url.removeprefix('http')}{self.prefix}/ws/im?{query}"
        socket = Socket(await self.live.stack.enter_async_context(connect(url, proxy=None, max_queue=None)))
        await socket.settle()
        return socket


class Socket:
    def __init__(self, connection):
        self.connection = connection
        self.unread = []

    async def send(self, type, payload=None, session_id=0):
        await self.connection.send(json.dumps({"type": type, "session_id": session_id, "payload": payload}))

    async def say(self, content, session_id=0, **payload):
        await self.send("msg", {"content": content, **payload}, session_id)

    async def next(self, type, **payload):
        """Take the first frame of this type whose payload has these values, waiting if need be."""
        async with asyncio.timeout(PATIENCE):
            while True:
                for frame in self.unread:
                    if frame["type"] == type and payload.items() <= (frame["payload"] or {}).items():
                        self.unread.remove(frame)
                        return frame
                self.unread.append(json.loads(await self.connection.recv()))

    async def ask(self, question):
        """The payload of the AI's answer."""
        await self.say(question)
        return (await self.next("msg", sender_type=3))["payload"]

    async def settle(self):
        """Wait until the server has dealt with everything sent so far."""
        await self.send("ping")
        await self.next("pong")

    async def close(self):
        await self.connection.close()
