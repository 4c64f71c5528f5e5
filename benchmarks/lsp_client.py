"""A small client of the language server, for the benchmark and the tests."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, Self

Message = dict[str, Any]


class Client:
    def __init__(self, *arguments: str | Path, cwd: Path | None = None) -> None:
        command = [os.environ["BOWSTRING_SHELL"], "--lsp", *map(str, arguments)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=cwd)
        assert self.process.stdin
        assert self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._requests = 0
        self._versions: dict[str, int] = {}
        # The latest that were published, for each URI that has any.
        self.diagnostics: dict[str, list[Message]] = {}
        # Whatever else the server has sent unasked.
        self.notices: list[Message] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.__exit__(None, None, None)

    def write(self, data: bytes) -> None:
        self._input.write(data)
        self._input.flush()

    def write_frame(self, content: bytes) -> None:
        self.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))

    def notify(self, method: str, params: object = None, **more: object) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
        self.write_frame(json.dumps(message).encode())

    def response(self) -> Message:
        while True:
            header = self._output.readline()
            assert header.startswith(b"Content-Length: "), header or "the server has gone"
            self._output.readline()
            message: Message = json.loads(self._output.read(int(header.split()[1])))
            if "method" not in message:
                return message
            params = message["params"]
            if message["method"] != "textDocument/publishDiagnostics":
                self.notices.append(message)
            elif params["diagnostics"]:
                self.diagnostics[params["uri"]] = params["diagnostics"]
            else:
                self.diagnostics.pop(params["uri"], None)

    def request(self, method: str, params: object = None) -> Message:
        self._requests += 1
        self.notify(method, params, id=self._requests)
        response = self.response()
        assert response["id"] == self._requests, response
        return response

    def start(self, root: Path | None = None, **capabilities: object) -> Message:
        params = {"rootUri": root and root.as_uri(), "capabilities": capabilities}
        result: Message = self.request("initialize", params)["result"]
        self.notify("initialized", {})
        return result

    def ask(self, method: str, uri: str, line: int, character: int, **more: object) -> Message:
        position = {"line": line, "character": character}
        params = {"textDocument": {"uri": uri}, "position": position, **more}
        return self.request(f"textDocument/{method}", params)

    def settle(self) -> dict[str, list[Message]]:
        """The diagnostics so far, which the server publishes before it answers a request."""
        assert self.ask("hover", "untitled:none", 0, 0)["result"] is None
        return self.diagnostics

    def change(self, uri: str, *changes: Message) -> None:
        self._versions[uri] += 1
        document = {"uri": uri, "version": self._versions[uri]}
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def edit(self, uri: str, text: str) -> None:
        """Gives the buffer this text, and opens it if need be."""
        if uri in self._versions:
            self.change(uri, {"text": text})
            return
        self._versions[uri] = 1
        document = {"uri": uri, "languageId": "sql", "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})

    def close(self, uri: str) -> None:
        del self._versions[uri]
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})
