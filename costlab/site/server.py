"""Prepares the database and runs Daphne."""

import gc
from typing import Any

import click

from daphne.server import Server  # isort: skip  (it must install Twisted's reactor first)
from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from costlab.core.schema import InputError
from costlab.site import housekeeping, network
from costlab.site.connections import BoundedRequest, EagerSocket
from costlab.site.database import migrated

EVERY_INTERFACE = "0.0.0.0"
LISTEN_BACKLOG = 4096
IDLE_SECONDS = 20
HANDSHAKE_SECONDS = 30
"""A whole hall connects at once, and some of it over a poor signal."""


class LabServer(Server):  # type: ignore[misc]
    failure = ""

    def listen_success(self, port: Any) -> None:
        super().listen_success(port)
        self.ws_factory.protocol = EagerSocket
        # The default resets a closing socket within a second, and its unsent frames are lost.
        self.ws_factory.closeHandshakeTimeout = HANDSHAKE_SECONDS
        self.http_factory.timeOut = IDLE_SECONDS
        # Twisted would write an access log for Daphne to throw away.
        self.http_factory.log = lambda request: None
        build = self.http_factory.buildProtocol

        def build_bounded(address: Any) -> Any:
            channel = build(address)
            channel.requestFactory = BoundedRequest
            return channel

        self.http_factory.buildProtocol = build_bounded

    def listen_error(self, failure: Any) -> None:
        self.failure = failure.value.socketError.strerror
        self.stop()


def serve(host: str, port: int, *, signal_handlers: bool = True) -> None:
    settings.LISTENS_ON_LAN = host == EVERY_INTERFACE
    network.open_files_limit()
    # At a command's threshold, garbage piles up for minutes and each pass is a stall.
    gc.set_threshold(5_000)
    host_path = _prepare_database()
    from costlab.site.asgi import application

    saved_in = settings.DATA_DIR if connection.vendor == "sqlite" else "PostgreSQL"

    def announce() -> None:
        bound_port = server.listening_addresses[0][1]
        name = "127.0.0.1" if host == EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        origin = f"http://{name}:{bound_port}"
        lines = [
            f"costlab is ready at {origin}/",
            f"Private host link, to make rooms: {settings.PUBLIC_URL or origin}{host_path}",
            *(f"On this network: http://{ip}:{bound_port}/" for ip in network.lan_addresses()),
            f"Progress is saved in {saved_in}. Press Ctrl+C to stop.",
        ]
        click.echo("\n".join(lines))

    interface = host.replace(":", r"\:")
    server = LabServer(
        application,
        endpoints=[f"tcp:port={port}:interface={interface}:backlog={LISTEN_BACKLOG}"],
        signal_handlers=signal_handlers,
        ready_callable=announce,
        websocket_handshake_timeout=HANDSHAKE_SECONDS,
        websocket_connect_timeout=HANDSHAKE_SECONDS,
    )
    # What is loaded by now lives for ever, so the garbage collector need not keep visiting it.
    gc.collect()
    gc.freeze()
    housekeeping.start()
    server.run()
    if server.failure:
        raise InputError(f"Cannot listen on port {port}: {server.failure}. Choose another port.")


def _prepare_database() -> str:
    """Returns the host link's path."""
    with migrated():
        for problem in import_string(settings.WARM_UP)():
            click.echo(f"A case was left out. {problem}", err=True)
        return str(import_string(settings.HOST_PATH)())
