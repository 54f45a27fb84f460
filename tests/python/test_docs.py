"""Every example in the docs runs, the reference is complete, and the hosts' types and methods follow the core's."""

import ast
import asyncio
import inspect
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import guarded_edits
import pytest
from guarded_edits import _native
from mcp import Client, StdioServerParameters
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
REFERENCE = ROOT / "docs" / "reference"
# A `node_modules` folder, to try an installed package and not the checkout.
INSTALLED = os.environ.get("GUARDED_EDITS_NODE_MODULES")
# A `sh` block is for the reader's own shell, such as an install command; a `bash` block runs here.
RUNNERS = {
    "python": [sys.executable, "-c"],
    "js": ["node", "--input-type=module", "-e"],
    "bash": ["bash", "-euc"],
}
BLOCK = re.compile(r"```(python|js|bash|json)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
EXAMPLES = [
    pytest.param(*block, id=f"{page.relative_to(ROOT).as_posix()}-{index}")
    for page in PAGES
    for index, block in enumerate(BLOCK.findall(page.read_text()))
]


@pytest.mark.parametrize(("language", "code", "printed"), EXAMPLES)
def test_an_example_runs_and_prints_what_it_says(language, code, printed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    if language == "json":
        assert asyncio.run(tool_count(*json.loads(code)["mcpServers"].values())) == 11
        return
    (tmp_path / "node_modules").mkdir()
    for name, target in [("guarded-edits", ROOT), ("ai", ROOT / "node_modules" / "ai")]:
        (tmp_path / "node_modules" / name).symlink_to(Path(INSTALLED, name) if INSTALLED else target)
    shown = subprocess.run([*RUNNERS[language], code], check=True, stdout=subprocess.PIPE, text=True).stdout
    assert shown.rstrip() == printed.rstrip()


async def tool_count(server):
    async with Client(StdioServerParameters(**server)) as client:
        return len((await client.list_tools()).tools)


def test_each_cause_is_shown_by_a_true_example():
    rows = re.findall(
        r"(?m)^\| `(\w+)` \|[^|]*\| `(\".*\")` \| `({.*?})` \| (?:`({.*})`|none) \|$",
        (REFERENCE / "refusals.md").read_text(),
    )
    assert len(rows) == 10
    for cause, text, sent, suggestion in rows:
        call = guarded_edits.apply_guarded_text_edits if "start" in sent else guarded_edits.edit_text
        with pytest.raises(guarded_edits.GuardedEditsError) as caught:
            call(json.loads(text), [json.loads(sent)])
        assert (caught.value.problems[0].cause, caught.value.problems[0].suggestion) == (
            cause,
            json.loads(suggestion or "null"),
        )


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_readme_links_to_every_page():
    linked = {ROOT / target for target in re.findall(r"\]\((docs/[^)#]*)", PAGES[0].read_text())}
    assert set(PAGES[1:]) - linked == set()


def test_the_picture_is_what_its_script_draws():
    subprocess.run([sys.executable, ROOT / "scripts" / "picture.py", "--check"], check=True)


def code_in(*pages):
    """The code spans of these pages of the reference, or of all its pages, without the examples."""
    paths = [REFERENCE / page for page in pages] or REFERENCE.glob("*.md")
    prose = (re.sub(r"(?s)```.*?```", "", path.read_text()) for path in paths)
    return [span for text in prose for span in re.findall(r"`([^`]+)`", text)]


def words_in(spans):
    return set(re.findall(r"[\w-]+", " ".join(spans)))


def test_the_reference_has_every_reason_with_its_class():
    types = (ROOT / "node" / "lib" / "generated.ts").read_text()
    reasons = re.findall(r'"(\w+)"', re.search(r"export type Reason =([^;]*);", types)[1])
    rows = dict(re.findall(r"(?m)^\| `(\w+)` \| `(\w+Error)` \|", (REFERENCE / "refusals.md").read_text()))
    assert sorted(rows) == sorted(reasons)
    classes = re.search(r"export interface ReasonsOf {([^}]*)}", types)[1]
    for name, members in re.findall(r"(\w+):([^;]*);", classes):
        assert {rows[reason] for reason in re.findall(r'"(\w+)"', members)} == {name}


def test_the_reference_has_every_tool():
    with pytest.raises(guarded_edits.InvalidInputError) as caught:
        guarded_edits.Toolbox(tools=["unknown"])
    names = re.findall(r"\w+", str(caught.value).partition("The tools are")[2])
    assert len(names) > 30
    assert set(names) - set(code_in("tools.md")) == set()


def test_the_reference_has_every_command_and_flag():
    def help_of(*command):
        return subprocess.check_output([sys.executable, "-m", "guarded_edits", *command, "--help"], text=True)

    commands = set(re.findall(r"(?m)^  ([a-z]+)  ", help_of())) - {"help"}
    flags = {
        flag for command in commands for flag in re.findall(r"(?m)^ +(?:-\w, )?(--[\w-]+)", help_of(command))
    }
    assert min(len(commands), len(flags)) > 10
    assert (commands | flags) - words_in(code_in("command.md", "server.md")) == set()


def test_the_reference_has_every_function_and_method_with_its_options():
    classes = [
        guarded_edits.AppStore,
        guarded_edits.Toolbox,
        guarded_edits.Workspace,
        guarded_edits.EditResult,
    ]
    public = [(name, getattr(guarded_edits, name)) for name in guarded_edits.__all__]
    calls = [(name, value) for name, value in public if inspect.isroutine(value) or value in classes[:3]]
    calls += [member for owner in classes for member in inspect.getmembers(owner, inspect.isroutine)]
    assert len(calls) > 80
    pages = [words_in(code_in(page.name)) for page in REFERENCE.glob("*.md")]
    # An async twin takes the same options, and those of every write are described once.
    twins, of_every_write = {"acall", "areply", "aprepare", "acommit"}, {"command_id", "actor", "dry_run"}
    for name, call in calls:
        if not name.startswith("_"):
            parameters = () if name in twins else inspect.signature(call).parameters.values()
            options = {p.name for p in parameters if p.default is not p.empty} - of_every_write
            assert any({name, *options} <= page for page in pages), f"No one page has {name} and {options}."


def test_the_reference_has_every_adapter_with_its_options():
    # The source is parsed, since some of the frameworks are not installed here.
    names = set()
    for module in Path(guarded_edits.__file__).parent.glob("[a-z]*.py"):
        names.add(module.stem)
        for node in ast.parse(module.read_text()).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                made = [node, *(part for part in node.body if getattr(part, "name", "") == "__init__")]
                names |= {node.name, *(a.arg for f in made if hasattr(f, "args") for a in f.args.kwonlyargs)}
    assert len(names) > 20
    assert names - words_in(code_in("frameworks.md", "remote.md")) == set()


def test_the_hosts_types_are_what_the_rust_types_give():
    subprocess.run([sys.executable, ROOT / "scripts" / "generate_types.py", "--check"], check=True)


def test_each_method_of_the_core_is_in_both_hosts():
    core = json.loads(_native.types())
    methods = [method for method in core["methods"] if not hasattr(guarded_edits, method["name"])]
    assert len(methods) > 10
    for method in methods:
        request = core["requests"][method["request"]["$ref"].rpartition("/")[2]]
        is_stored = hasattr(guarded_edits.AppStore, method["name"])
        owner, file = (
            (guarded_edits.AppStore, "store.ts") if is_stored else (guarded_edits.Workspace, "workspace.ts")
        )
        _, *parameters = inspect.signature(getattr(owner, method["name"])).parameters.values()
        assert {parameter.name for parameter in parameters} == set(request.get("properties", []))
        assert [p.name for p in parameters if p.default is p.empty] == request.get("required", [])
        assert re.search(rf'\.call(<\w+>)?\("{method["name"]}"', (ROOT / "node" / "lib" / file).read_text())
