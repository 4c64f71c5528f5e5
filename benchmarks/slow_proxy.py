"""A proxy that delays each GET or HEAD request, and counts what passes. It is a process of its own,
so that it does not wait for the interpreter that is being timed."""

import multiprocessing
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection


@dataclass
class Traffic:
    # The path and query of each request.
    targets: list[str] = field(default_factory=list)
    # Of the responses, with their headers.
    received: int = 0


class Relay:
    def __init__(self, upstream_port: int, delay: float) -> None:
        self.traffic = Traffic()
        self._upstream_port = upstream_port
        self._delay = delay
        self._lock = threading.Lock()

    def accept(self, listener: socket.socket) -> None:
        while True:
            client, _ = listener.accept()
            server = socket.create_connection(("127.0.0.1", self._upstream_port))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for way in (self._requests, self._responses):
                threading.Thread(target=way, args=(client, server), daemon=True).start()

    def _requests(self, client: socket.socket, server: socket.socket) -> None:
        with suppress(OSError):
            while data := client.recv(1 << 16):
                if data.startswith((b"GET ", b"HEAD ")):
                    self.traffic.targets.append(data.split(b" ")[1].decode())
                    time.sleep(self._delay)
                server.sendall(data)
        with suppress(OSError):
            server.shutdown(socket.SHUT_RDWR)

    def _responses(self, client: socket.socket, server: socket.socket) -> None:
        buffer = memoryview(bytearray(1 << 20))
        with client, server, suppress(OSError):
            while count := server.recv_into(buffer):
                with self._lock:
                    self.traffic.received += count
                client.sendall(buffer[:count])
            client.shutdown(socket.SHUT_RDWR)


def serve(pipe: Connection, upstream_port: int, delay: float) -> None:
    relay = Relay(upstream_port, delay)
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    threading.Thread(target=relay.accept, args=(listener,), daemon=True).start()
    pipe.send(listener.getsockname()[1])
    while pipe.recv():
        traffic, relay.traffic = relay.traffic, Traffic()
        pipe.send(traffic)


class SlowProxy:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self.url = f"http://127.0.0.1:{pipe.recv()}"

    def take_traffic(self) -> Traffic:
        """What has passed since the last call."""
        self._pipe.send(True)
        traffic: Traffic = self._pipe.recv()
        return traffic


@contextmanager
def slow_proxy(upstream_port: int, delay: float) -> Iterator[SlowProxy]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(
        target=serve, args=(theirs, upstream_port, delay), daemon=True
    )
    process.start()
    try:
        yield SlowProxy(ours)
    finally:
        process.kill()
        process.join()
