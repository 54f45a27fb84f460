"""Each sandbox adapter on its framework's own local sandbox."""

import asyncio
import os
from pathlib import Path

import pytest
import scripted
from guarded_edits import Workspace
from scripted import Model
from test_drop_ins import chat_model, invoke
from trees import delete, edit, fill, move, noise, tree, write

TEXT = "/workspace/a $(touch x) '\"\\ é😀\r\nold"
LARGE = noise(3 << 20)


def works_on(files, root):
    """Changes the files under `root` through `files`, with more output than a sandbox shows."""
    odd = ["-rf", "it's", "line\nbreak", "a..b"]
    fill(root, {**dict.fromkeys(odd, TEXT), "large": LARGE + "old", "binary": bytes(range(256))})
    (root / "-rf").chmod(0o755)
    start, workspace = tree(root), Workspace.remote(files)
    checkpoint = workspace.checkpoint().id
    workspace.apply([*(edit(name, "old", "new") for name in [*odd, "large"]), write("d/new", LARGE[:99_000])])
    workspace.apply([move("a..b", "d/moved"), delete("binary")])
    edited = TEXT.replace("old", "new").encode()
    others = {
        "large": (LARGE + "new").encode(),
        "d": None,
        "d/new": LARGE[:99_000].encode(),
        "d/moved": edited,
    }
    assert tree(root) == {**dict.fromkeys(odd[:3], edited), **others}
    assert {match.path for match in workspace.search_files("$(touch")} == {*odd[:3], "d/moved"}
    assert workspace.read_file(str(root / "it's")).text.encode() == edited
    workspace.restore(checkpoint)
    assert (tree(root), os.access(root / "-rf", os.X_OK)) == (start, True)


def local_shell(root, is_virtual):
    from deepagents.backends import LocalShellBackend

    return LocalShellBackend(root, virtual_mode=is_virtual, env={"PATH": os.defpath})


@pytest.mark.parametrize("is_virtual", [False, True])
def test_deepagents(tmp_path, is_virtual):
    from guarded_edits.deepagents import SandboxFiles

    works_on(
        SandboxFiles(local_shell(tmp_path, is_virtual), fill(tmp_path / "it's", {}).name), tmp_path / "it's"
    )


@pytest.mark.parametrize("is_async", [False, True])
def test_a_deep_agent_edits_in_its_sandbox(tmp_path, is_async):
    from deepagents import create_deep_agent
    from guarded_edits.deepagents import WorkspaceBackend

    with Model(scripted.deep_agent, tmp_path) as model:
        invoke(
            create_deep_agent(chat_model(model), backend=WorkspaceBackend(local_shell(tmp_path, True))),
            is_async,
        )


def test_a_deep_agent_keeps_its_shell_and_cannot_write_over_it(tmp_path):
    from deepagents import create_deep_agent
    from guarded_edits.deepagents import WorkspaceBackend

    file = str(tmp_path / "a.txt")

    def script():
        [(listed, _)] = yield [("ls", {"path": str(tmp_path)})]
        assert file in listed
        yield [("read_file", {"file_path": file})]
        yield [("execute", {"command": f"printf %s '{scripted.AFTER}' > a.txt"})]
        for path in [file, f"{tmp_path}-other/a.txt"]:
            [(text, is_error)] = yield [("write_file", {"file_path": path, "content": "stale"})]
            assert is_error, text

    with Model(script, tmp_path) as model:
        invoke(
            create_deep_agent(chat_model(model), backend=WorkspaceBackend(local_shell(tmp_path, False))),
            False,
        )
    assert list(tree(tmp_path)) == ["a.txt"]


def test_openai_agents():
    from agents.sandbox.sandboxes.unix_local import UnixLocalSandboxClient
    from guarded_edits.openai_agents import SandboxFiles

    async def main():
        client = UnixLocalSandboxClient()
        async with await client.create() as session:
            await asyncio.to_thread(
                works_on, SandboxFiles(session, "p"), Path(session.state.manifest.root, "p")
            )
        await client.delete(session)

    asyncio.run(main())


def test_pydantic_ai(tmp_path):
    from guarded_edits.pydantic_ai import SandboxFiles
    from pydantic_ai.workspaces import LocalWorkspaceBackend, WorkspaceTimeoutError

    works_on(SandboxFiles(LocalWorkspaceBackend(tmp_path)), tmp_path)
    assert issubclass(WorkspaceTimeoutError, TimeoutError)


def test_a_deep_agents_transfers_obey_deny(tmp_path):
    from guarded_edits.deepagents import WorkspaceBackend

    backend = WorkspaceBackend(local_shell(fill(tmp_path, {"key": "secret"}), True), deny=["key"])
    results = [*backend.download_files(["/key"]), *backend.upload_files([("/key", b"")])]
    assert ([result.error for result in results], tree(tmp_path)) == (
        ["invalid_path"] * 2,
        {"key": b"secret"},
    )
