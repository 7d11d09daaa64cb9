"""The application on a port."""

import os
import socket

import uvicorn

from im_service.api.app import create_app
from im_service.errors import InvalidError
from im_service.services import Services

_LARGEST_FRAME = 2**20


def create_server(services: Services) -> uvicorn.Server:
    proxies = services.settings.trusted_proxies
    config = uvicorn.Config(
        create_app(services),
        # Below this level uvicorn logs each socket's address, and so its token.
        log_level="warning",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(proxies),
        forwarded_allow_ips=proxies,
        ws_ping_interval=services.settings.hub.heartbeat_seconds,
        ws_ping_timeout=services.settings.hub.heartbeat_seconds,
        ws_max_size=_LARGEST_FRAME,
        ws_per_message_deflate=False,  # frames are small, and a compressor's memory is per socket
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "No such host"
        raise InvalidError(
            f"Cannot listen on {host}:{port}: {reason}; try another --port or --host."
        ) from error
    # Accepted connections inherit this. Without it, a reply's second packet waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
