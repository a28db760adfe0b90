"""A bad network between a phone and the server, on loopback."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Wifi(socketserver.ThreadingTCPServer):
    daemon_threads = True
    blocks_websockets = False

    def __init__(self, server_port):
        super().__init__(("127.0.0.1", 0), None)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._server_port = int(server_port)
        self._open = []

    def finish_request(self, phone, address):
        server = socket.create_connection(("127.0.0.1", self._server_port))
        self._open += [phone, server]
        threading.Thread(target=self._carry, args=(server, phone), daemon=True).start()
        self._carry(phone, server)

    def drop_connections(self):
        while self._open:
            with suppress(OSError), self._open.pop() as end:
                end.shutdown(socket.SHUT_RDWR)

    def _carry(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if self.blocks_websockets and b"Upgrade: websocket" in data:
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def wifi_to(server):
    with Wifi(server.port) as wifi:
        threading.Thread(target=wifi.serve_forever, daemon=True).start()
        yield wifi
        wifi.shutdown()
        wifi.drop_connections()
