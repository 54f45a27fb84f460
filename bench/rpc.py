"""A bare JSON-RPC client of an MCP server on standard streams, so that little but the server is timed."""

import itertools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
OURS = [sys.executable, "-m", "guarded_edits"]
FILESYSTEM_SERVER = ROOT / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
PEER = ROOT / "build/open-mcp-apps/src/server.mjs"


class Client:
    """Several threads may have calls under way at once."""

    def __init__(self, *command: str | Path) -> None:
        pipes: dict[str, Any] = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.process: Any = subprocess.Popen(command, **pipes)
        self._ids, self._reading = itertools.count(), threading.Lock()
        self._results: dict[int, Any] = {}
        client = {"name": "bench", "version": "0"}
        self._ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._send(method="notifications/initialized")

    def call(self, tool: str, **arguments: object) -> Any:
        result = self._ask("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        assert result.get("structuredContent", {}).get("ok", True), result
        return result.get("structuredContent")

    def _send(self, **message: object) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def _ask(self, method: str, params: object) -> Any:
        self._send(id=(own := next(self._ids)), method=method, params=params)
        with self._reading:
            while own not in self._results:
                reply = json.loads(self.process.stdout.readline())
                self._results[reply.get("id")] = reply.get("result")
            return self._results.pop(own)


class FilesystemServer(Client):
    """The reference server for files. It never flushes."""

    def __init__(self, root: Path) -> None:
        super().__init__("node", FILESYSTEM_SERVER, root)

    def edit(self, path: Path, old: str, new: str) -> None:
        self.call("edit_file", path=str(path), edits=[{"oldText": old, "newText": new}])


def open_mcp_apps(store: Path) -> Client:
    """It never flushes. `make bench` unpacks it, if ../shared has it."""
    settings = ["OMA_VIEWER=0", "OMA_FUNCTIONS=0", f"OMA_DB={store}"]
    return Client("env", *settings, os.environ.get("NODE22", "node"), PEER)
