"""Real PostgreSQL, Redis and nginx as processes of a test's own, which it may stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from glob import glob
from pathlib import Path

from tests.im_service.live import PATIENCE, free_port

ROOT = Path(__file__).parents[2]


class Daemon:
    """Use it in a `with`."""

    stop_signal = 15
    user = None

    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        self.prepare()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, **quiet)
        give_up_at = time.monotonic() + PATIENCE
        while not self.is_up():
            assert self.process.poll() is None and time.monotonic() < give_up_at, (
                f"{self.command()} did not start"
            )
            time.sleep(0.02)

    def is_up(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Redis(Daemon):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]


class Postgres(Daemon):
    stop_signal = 3  # at once, as in a crash
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root

    @property
    def url(self):
        return f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def program(self, name):
        return max(glob(f"/usr/lib/postgresql/*/bin/{name}"), default=name)  # noqa: PTH207

    def prepare(self):
        if self.user:
            shutil.chown(self.folder, self.user)
        initdb = [self.program("initdb"), "-D", "data", "-A", "trust", "-E", "UTF8", "-U", "postgres"]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True, capture_output=True)

    def command(self):
        return [self.program("postgres"), "-D", "data", "-p", str(self.port), "-k", str(self.folder)]

    def is_up(self):
        return (
            subprocess.call([self.program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(self.port)]) == 0
        )


class Proxy(Daemon):
    """The compose file's own configuration, with its host names and ports made local."""

    def __init__(self, replica_ports):
        super().__init__()
        self.local = {
            f"replica-{name}:8080": f"127.0.0.1:{port}"
            for name, port in zip("ab", replica_ports, strict=True)
        }
        self.local |= {"listen 8080": f"listen 127.0.0.1:{self.port}", "/dev/stdout": "access.log"}

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def prepare(self):
        site = (ROOT / "deploy/nginx.conf").read_text()
        for theirs, ours in self.local.items():
            site = site.replace(theirs, ours)
        scratch = "".join(
            f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        main = "daemon off; master_process off; pid pid; events {}"
        (self.folder / "nginx.conf").write_text(f"{main} http {{ {scratch}\n{site} }}")

    def command(self):
        return ["nginx", "-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]
