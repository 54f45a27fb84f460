"""The MCP filesystem server. It has no loop, so its client does the waiting."""

from functools import cached_property

from rpc import FilesystemServer

from .base import FILE, Call, Contender, no_way_back


class McpFilesystem(Contender):
    @cached_property
    def server(self) -> FilesystemServer:
        return FilesystemServer(self.root)

    def read(self) -> Call:
        return "read_text_file", {}

    def overwrite(self, text: str) -> Call:
        return "write_file", {"content": text}

    def edit(self, old: str, new: str) -> Call:
        return "edit_file", {"edits": [{"oldText": old, "newText": new}]}

    def turn(self, call: Call) -> None:
        name, arguments = call
        if self.while_waiting and call != self.read():
            if name == "edit_file":
                # The preview that its README advises.
                self.send(name, arguments | {"dryRun": True})
            self.while_waiting()
        self.send(name, arguments)

    def send(self, name: str, arguments: dict[str, object]) -> None:
        # Its README runs it in the container, so a call is the round trip.
        if self.before_trip:
            self.before_trip()
        self.server._ask(
            "tools/call", {"name": name, "arguments": {"path": str(self.root / FILE), **arguments}}
        )

    def mark(self) -> None:
        no_way_back(tool["name"] for tool in self.server._ask("tools/list", {})["tools"])

    def close(self) -> None:
        self.server.process.communicate()
