"""Every example in the docs runs, and the hosts' types and methods follow the core's."""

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

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A `sh` block is for the reader's own shell, such as an install command; a `bash` block runs here.
RUNNERS = {
    "python": [sys.executable, "-c"],
    "js": ["node", "--input-type=module", "-e"],
    "bash": ["bash", "-euc"],
}
BLOCK = re.compile(r"```(python|js|bash|json)\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
EXAMPLES = [
    pytest.param(*block, id=f"{page.name}-{index}")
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
        (tmp_path / "node_modules" / name).symlink_to(target)
    shown = subprocess.run([*RUNNERS[language], code], check=True, stdout=subprocess.PIPE, text=True).stdout
    assert shown.rstrip() == printed.rstrip()


async def tool_count(server):
    async with Client(StdioServerParameters(**server)) as client:
        return len((await client.list_tools()).tools)


def test_each_cause_is_shown_by_a_true_example():
    rows = re.findall(
        r"(?m)^\| `(\w+)` \|[^|]*\| `(\".*\")` \| `({.*?})` \| (?:`({.*})`|none) \|$",
        (ROOT / "docs" / "refusals.md").read_text(),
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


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
