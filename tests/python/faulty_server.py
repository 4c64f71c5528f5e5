"""An HTTP server that serves bytes or stands in front of S3, and goes wrong on demand."""

import hashlib
import http.client
import re
import ssl
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    # Of the response's body.
    sent: int = 0

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return urlsplit(self.target).query


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    # The connection breaks after so many bytes of the body.
    cut_at: int | None = None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        response = self.server.answer(request)
        self.close_connection = response is None or response.cut_at is not None
        if response is None:
            return
        request.sent = len(response.body)
        self.send_response_only(response.status)
        headers = {"Content-Length": len(response.body), "Date": self.date_time_string()}
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body[: response.cut_at])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = respond

    def log_message(self, *args):
        pass


class FaultyServer(ThreadingHTTPServer):
    """Replace `answer` to inject a fault. If it gives None, the connection is closed unanswered."""

    request_queue_size = 256

    def __init__(self, upstream_port=None, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*certificate)
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.answer = self.usual
        # A request that is to hang waits for this.
        self.ended = threading.Event()
        self._upstream_port = upstream_port
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def server_close(self):
        self.ended.set()
        self.shutdown()
        super().server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""

    def usual(self, request):
        return self._forward(request) if self._upstream_port else self._serve(request)

    def fail_first(self, count, fault, when=lambda request: True):
        """`fault` answers the first so many requests that `when` picks."""
        left = iter(range(count))
        self.answer = lambda r: (fault if when(r) and next(left, -1) >= 0 else self.usual)(r)

    def hang(self, request):
        self.ended.wait()

    def _serve(self, request):
        data = self.files.get(request.path)
        if data is None:
            return Response(404)
        headers = {"ETag": f'"{hashlib.sha1(data[:1000] + data[-1000:]).hexdigest()}"'}
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("Range", ""))
        if not wanted:
            return Response(200, data, headers)
        first, last = wanted.groups()
        begin = int(first) if first else max(len(data) - int(last), 0)
        end = min(int(last) + 1, len(data)) if first and last else len(data)
        if begin >= end:
            return Response(416)
        headers["Content-Range"] = f"bytes {begin}-{end - 1}/{len(data)}"
        return Response(206, data[begin:end], headers)

    def _forward(self, request):
        upstream = http.client.HTTPConnection("127.0.0.1", self._upstream_port)
        try:
            headers = {name: value for name, value in request.headers.items() if name != "Expect"}
            upstream.request(request.method, request.target, request.body or None, headers)
            response = upstream.getresponse()
            headers = {name.title(): value for name, value in response.getheaders()}
            headers.pop("Transfer-Encoding", None)
            return Response(response.status, response.read(), headers)
        finally:
            upstream.close()
