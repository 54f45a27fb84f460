"""The same mishaps through each stock handler and through ours. It runs in `make frameworks`' environment."""

import asyncio
import contextlib
import itertools
import os
import statistics
import tempfile
import time
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

from agents import apply_diff
from anthropic.lib.tools._beta_builtin_memory_tool import BetaLocalFilesystemMemoryTool
from contenders.base import hunk
from deepagents.backends import FilesystemBackend
from google.adk.environment import LocalEnvironment
from google.adk.tools.environment._edit_file_tool import EditFileTool
from guarded_edits import Toolbox, Workspace
from langchain_anthropic.middleware import FilesystemClaudeTextEditorMiddleware
from rpc import FilesystemServer
from run_mishaps import print_table
from workloads import page

# A file's name, its old lines and their replacement.
Edit: TypeAlias = tuple[str, str, str]
# Makes some edits in as few calls as the tool takes, under a call's id.
Handler: TypeAlias = Callable[[list[Edit], str], object]
ROUNDS = 20


def one_at_a_time(edit: Callable[[str, str, str], object]) -> Handler:
    return lambda edits, _: [edit(*parts) for parts in edits]


def anthropic_memory(root: Path) -> Handler:
    tool = BetaLocalFilesystemMemoryTool(str(root.parent))
    return one_at_a_time(
        lambda path, old, new: tool.call(
            {"command": "str_replace", "path": f"/memories/{path}", "old_str": old, "new_str": new}
        )
    )


def langchain_editor(root: Path) -> Handler:
    tool: Any = FilesystemClaudeTextEditorMiddleware(root_path=str(root))
    return one_at_a_time(
        lambda path, old, new: tool._handle_str_replace(
            {"path": f"/{path}", "old_str": old, "new_str": new}, "id"
        )
    )


def deepagents_backend(root: Path) -> Handler:
    backend = FilesystemBackend(root, virtual_mode=True)
    return one_at_a_time(lambda path, old, new: backend.edit(f"/{path}", old, new))


def adk_editor(root: Path) -> Handler:
    environment = LocalEnvironment(working_dir=root)
    asyncio.run(environment.initialize())
    tool: Any = EditFileTool(environment)
    return one_at_a_time(
        lambda path, old, new: asyncio.run(
            tool.run_async(args={"path": path, "old_string": old, "new_string": new}, tool_context=None)
        )
    )


def openai_apply_diff(root: Path) -> Handler:
    """The SDK leaves the files to the caller. Bytes are the most careful plain way."""
    return one_at_a_time(
        lambda path, old, new: (root / path).write_bytes(
            apply_diff((root / path).read_bytes().decode(), hunk(old, new)).encode()
        )
    )


def filesystem_server(root: Path) -> Handler:
    server = FilesystemServer(root)
    weakref.finalize(server, server.process.communicate)
    return one_at_a_time(lambda path, old, new: server.edit(root / path, old, new))


def our_editor(root: Path) -> Handler:
    toolbox = Toolbox(workspace=Workspace(root), tools=["str_replace_based_edit_tool"])

    def send(edits: list[Edit], call_id: str) -> object:
        calls = (
            {"command": "str_replace", "path": path, "old_str": old, "new_str": new}
            for path, old, new in edits
        )
        return [toolbox.reply("str_replace_based_edit_tool", call, call_id=call_id) for call in calls]

    return send


def our_patch(root: Path) -> Handler:
    toolbox = Toolbox(workspace=Workspace(root), tools=["apply_patch"])

    def send(edits: list[Edit], call_id: str) -> object:
        files = "".join(f"*** Update File: {path}\n{hunk(old, new)}" for path, old, new in edits)
        return toolbox.reply(
            "apply_patch", {"patch": f"*** Begin Patch\n{files}*** End Patch"}, call_id=call_id
        )

    return send


HANDLERS = {
    "Anthropic's memory tool": anthropic_memory,
    "LangChain's text editor": langchain_editor,
    "deepagents' `FilesystemBackend`": deepagents_backend,
    "ADK's `EditFileTool`": adk_editor,
    "OpenAI's `apply_diff`": openai_apply_diff,
    "the MCP filesystem server": filesystem_server,
    "ours: text editor": our_editor,
    "ours: `apply_patch`": our_patch,
}


def after(
    make: Callable[[Path], Handler], text: str, calls: list[tuple[list[Edit], str]], threads: int = 1
) -> str:
    """The file `a` after these calls. A handler that raises has refused."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "memories")
        root.mkdir()
        for name in "ab":
            (root / name).write_bytes(text.encode())
        handler = make(root)

        def send(call: tuple[list[Edit], str]) -> None:
            with contextlib.suppress(Exception):
                handler(*call)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(send, calls))
        return (root / "a").read_bytes().decode()


def row(make: Callable[[Path], Handler]) -> list[str]:
    assert after(make, "a\nb\n", [([("a", "a\n", "A\n")], "1")]) == "A\nb\n", "it does not edit at all"
    lines, parallel = (
        "".join(f"line {n}\n" for n in range(8)),
        [([("a", f"line {n}\n", f"done {n}\n")], f"{n}") for n in range(8)],
    )
    kept = sum(after(make, lines, parallel, 8).count("done") for _ in range(ROUNDS)) / ROUNDS
    twice = after(make, "x\nb\nx\n", [([("a", "x\n", "y\n")], "1")])
    crlf = after(make, "a\r\nb\r\nc\r\n", [([("a", "a\nb\n", "a\nB\n")], "1")])
    second = after(make, "a\n", [([("a", "a\n", "A\n"), ("b", "absent\n", "B\n")], "1")])
    resent = after(make, "a\n", [([("a", "a\n", "a\nmore\n")], "1")] * 2)
    return [
        f"{kept:.1f}",
        "refused" if twice == "x\nb\nx\n" else "first edited",
        {"a\r\nB\r\nc\r\n": "kept", "a\r\nb\r\nc\r\n": "no match", "a\nB\nc\n": "all made LF"}.get(
            crlf, "mixed"
        ),
        "nothing changed" if second == "a\n" else "first stays changed",
        "once" if resent == "a\nmore\n" else "twice",
    ]


def microseconds() -> dict[str, float]:
    """Each handler's median time for one edit to a 30 KB file. They take turns."""
    with tempfile.TemporaryDirectory() as folder:
        roots, handlers = [Path(folder, str(n), "memories") for n in range(len(HANDLERS))], {}
        for root, (name, make) in zip(roots, HANDLERS.items(), strict=True):
            root.mkdir(parents=True)
            (root / "a").write_bytes(f"{page(15_000)}\nv0\n{page(15_000, seed=1)}\n".encode())
            handlers[name] = make(root)
        samples: dict[str, list[float]] = {name: [] for name in handlers}
        for turn, (name, handler) in itertools.product(range(6), handlers.items()):
            os.sync()
            for version in range(50 * turn, 50 * (turn + 1)):
                start = time.perf_counter()
                handler([("a", f"v{version}\n", f"v{version + 1}\n")], str(version))
                samples[name].append(1e6 * (time.perf_counter() - start))
        assert len({(root / "a").read_bytes() for root in roots}) == 1
        return {name: statistics.median(times) for name, times in samples.items()}


if __name__ == "__main__":
    print("| | Kept of 8 parallel edits | Two matches | CRLF | A failing second file | A resend | Time |")
    print("| --- | ---: | --- | --- | --- | --- | ---: |")
    times = microseconds()
    for name, make in HANDLERS.items():
        print(
            f"| {name} | {' | '.join(row(make))} | {times[name] / times['ours: text editor']:.2f}× |",
            flush=True,
        )
    print(f"\nOur text editor takes {times['ours: text editor']:,.0f} µs.\n")
    print_table()
