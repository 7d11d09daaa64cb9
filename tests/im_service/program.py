"""The `replydesk` command as a process of its own, which a test can kill."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import httpx

from tests.im_service.live import PATIENCE, Live, eventually

NO_MODELS = {"REPLYDESK_EMBEDDING_MODEL": "", "REPLYDESK_RERANK_MODEL": ""}


class Program:
    def __init__(self, folder, **environment):
        self.folder, self.environment = folder, os.environ | environment

    def attempt(self, *arguments):
        command = [sys.executable, "-m", "im_service", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)

    def run(self, *arguments):
        done = self.attempt(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def refusal(self, *arguments):
        """The one line that the command fails with."""
        done = self.attempt(*arguments)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
        return done.stderr

    @asynccontextmanager
    async def serving(self, *options, port=0, services=None):
        """Gives a `Live` with the `process`, and with what `serve` has `printed`."""
        command = [sys.executable, "-m", "im_service", "serve", "--json", "--port", str(port), *options]
        process = await asyncio.create_subprocess_exec(
            *command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE
        )
        try:
            printed = json.loads(await asyncio.wait_for(process.stdout.readline(), 3 * PATIENCE))
            url = printed["url"].rstrip("/")
            async with AsyncExitStack() as stack:
                client = httpx.AsyncClient(base_url=url, timeout=PATIENCE, trust_env=False, verify=False)
                live = Live(services, None, url, await stack.enter_async_context(client), stack)
                live.process, live.printed = process, printed
                await eventually(lambda: client.get("/ping"))
                yield live
        finally:
            with suppress(ProcessLookupError):
                process.terminate()
            await process.wait()
