"""Runs a case of tests/cases/tools: a model's calls, and what must come of the last."""

import json

from support import ROOT
from trees import tree

TOOLS = [
    *["read_file", "list_files", "search_files", "edit_file", "write_file", "move_file", "delete_file"],
    *["undo_change", "accept_suggestion", "apply_patch", "str_replace_based_edit_tool", "memory"],
]
CASES = [
    case
    for path in sorted((ROOT / "tests/cases/tools").glob("*.json"))
    for case in json.loads(path.read_bytes())
]


def put(root, files):
    root.mkdir(exist_ok=True)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_bytes(content.encode())
        else:
            (root / name).symlink_to(content["symlink"])
    return root


def check(case, root, send):
    """`send(tool, arguments)` gives a reply's text, and whether it is a refusal."""
    for call in case["calls"]:
        if "outside" in call:
            put(root, call["outside"])
            continue
        sent = json.dumps(call["arguments"]).replace("{root}", str(root))
        before = tree(root)
        text, is_error = send(call["tool"], json.loads(sent.replace("{root_without_slash}", str(root)[1:])))
    expect, after = case["expect"], tree(root)
    assert after == before or not is_error
    if is_error and expect.get("may_refuse"):
        assert all(part in text for part in expect.get("refusal_contains", [])), text
        return
    assert is_error == expect.get("refused", False), text
    wanted = {
        name: content if content is None else content.encode()
        for name, content in expect.get("files", {}).items()
    }
    assert {name: after.get(name) for name in wanted} == wanted
    assert all(part in text for part in expect.get("reply_contains", [])), text
    assert not any(part in text for part in expect.get("reply_lacks", [])), text
    assert any(part in text for part in expect.get("reply_any", [""])), text
