"""Edits inside real code, where the syntax check has work to do."""

import functools
import random
import re
import sysconfig
import tarfile
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from files import TURNS, Rows, mean_times
from guarded_edits import Workspace
from rpc import OURS, PEER, ROOT, Client, open_mcp_apps

APPS = ROOT.parent / "shared" / "suites" / "apps.tar.xz"
# Each has about 3,000 lines.
FILES = {
    "Python": Path(sysconfig.get_path("stdlib"), "unittest", "mock.py"),
    "TypeScript": ROOT / "node_modules" / "zod" / "src" / "v4" / "classic" / "schemas.ts",
}
# A long word that starts like no keyword, escape, private name or tag.
WORD = re.compile(
    r"(?<![\w\\#<])(?!abstract|continue|construc|function|i[mn][psta]|n[ao]|pro|read)[A-Za-z_]{8,}"
)
CHANGES = 20


def renames(text: str, seed: object, start: int = 0) -> Iterator[dict[str, str]]:
    """Edits that each lengthen a word, and no keyword, on a random line after `start`. None gives an earlier text."""
    rng = random.Random(str(seed))
    while True:
        line = rng.choice(text[start:].split("\n"))
        if (words := list(WORD.finditer(line))) and text.count(line) == 1:
            end = rng.choice(words).end()
            new = f"{line[:end]}{rng.randrange(10**6)}{line[end:]}"
            text = text.replace(line, new)
            yield {"old_string": line, "new_string": new}


def each_of(edits: Iterator[dict[str, str]], apply: Callable[[dict[str, str]], None]) -> Callable[..., None]:
    """A contender for `mean_times`, whose edits are made before the clock starts."""
    ready = iter([next(edits) for _ in range(TURNS * CHANGES)])
    return lambda *_: apply(next(ready))


def app_editor(client: Client, name: str, ui: str) -> Callable[[dict[str, str]], None]:
    version = client.call("save_app", name=name, ui=ui)["version"]

    def edit(edit: dict[str, str]) -> None:
        nonlocal version
        sent = dict(app=name, edits=[edit], expected_version=version, command_id=str(uuid.uuid4()))
        receipt = client.call("edit_app", **sent)
        assert "parse" not in (receipt.get("note") or ""), receipt
        version = receipt["version"]

    return edit


def apps(_: object) -> Rows:
    if not (APPS.exists() and PEER.exists()):
        return
    with tarfile.open(APPS) as archive, tempfile.TemporaryDirectory() as folder:
        clients = {
            "ours": Client(*OURS, "serve", "--sync", "normal", "--store", Path(folder, "ours.db")),
            "open-mcp-apps": open_mcp_apps(Path(folder, "theirs.db")),
        }
        with clients["ours"].process, clients["open-mcp-apps"].process:
            for path in sorted(name for name in archive.getnames() if name.endswith("ui.html")):
                name, ui = f"my-{Path(path).parent.name}", archive.extractfile(path).read().decode()
                editors = {
                    who: each_of(renames(ui, name, ui.index("<script")), app_editor(client, name, ui))
                    for who, client in clients.items()
                }
                yield f"{name[3:]}, {len(ui.encode()) // 1000} KB", mean_times(editors, CHANGES)


def _edit_next(workspace: Workspace, names: Iterator[str], edit: dict[str, str]) -> None:
    assert not workspace.edit_file(next(names), [edit]).warnings


def files(_: object) -> Rows:
    """A first edit is to a text that the process has never checked."""
    for language, source in FILES.items():
        text = source.read_text()
        for sync in ["full", "normal"]:
            with tempfile.TemporaryDirectory() as folder:
                editors = {}
                for who, syntax in {'`syntax="off"`': "off", "checked": "warn", "first edit": "warn"}.items():
                    (root := Path(folder, str(len(editors)))).mkdir()
                    workspace = Workspace(root, sync=sync, syntax=syntax)
                    edits = renames(text, sync)
                    names = [f"a{source.suffix}"] * (TURNS * CHANGES)
                    if who == "first edit":
                        names = [f"{number}{name}" for number, name in enumerate(names)]
                        edits = (next(renames(text, (sync, name))) for name in names)
                    for name in set(names):
                        (root / name).write_text(text)
                    editors[who] = each_of(edits, functools.partial(_edit_next, workspace, iter(names)))
                yield f"{language}, {sync}", mean_times(editors, CHANGES)
