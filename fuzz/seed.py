"""Starts each target's corpus from the test cases, so that fuzzing begins with inputs that mean something."""

import json
from pathlib import Path

HOME = Path(__file__).parent
CASES = [
    case
    for path in (HOME.parent / "tests" / "cases").glob("*.json")
    for case in json.loads(path.read_bytes())
]
CALLS = """save_app {"name":"a","ui":"<p>two</p>\\n","manifest":{"k":[1]},"clear":["skill"],"expected_version":1}
edit_app {"app":"a","edits":%s,"expected_version":1,"command_id":"c","on_conflict":"rebase","dry_run":"false"}
get_app {"name":"a","version":1,"node":"x"}
search_app {"name":"a","query":"t.o","regex":true,"limit":"2"}
diff_app {"name":"a","from_version":1,"slot":"manifest"}
delete_app {"name":"a","expected_version":2}
restore_app {"name":"a","version":1,"expected_version":3}
app_history {"name":"a","before":3}
list_apps {"after":"a"}
convert_offsets {"text":"é","offsets":[1],"source":"utf16","target":"utf8"}"""


def parts(case):
    edit = case["edits"][0]
    old, new = edit.get("old_string", edit.get("expected")), edit.get("new_string", edit.get("replacement"))
    return f"{case['text']}|{old}|{new}|{edit.get('start', 0)}"


EDITS = [case for case in CASES if case.get("edits")]
TEXT = "def a():\r\n\tx = 1\n\ndef b():\n\tx = 1|"
HUNK = " def b():\n-    x = 1\n+    x = 2\n"
V4A = "*** Begin Patch\n*** Update File: f\n*** Move to: d/g\n@@ def a():\n+y\n@@\n%s*** End of File\n"
V4A += "*** Add File: h\n+h\n*** End Patch"
UNIFIED = '```\ndiff --git a/f "b/\\303\\251"\nrename from f\nrename to g\n'
UNIFIED += "--- a/f\n+++ b/g\n@@ -4,2 +4,2 @@\n%s\\ No newline\n```"
BLOCKS = "f\n```\n<<<<<<< SEARCH\ndef b():\n%s=======\ny\n>>>>>>> REPLACE\n```\n"
BLOCKS += "h\n<<<<<<< SEARCH\n=======\nh\n>>>>>>> REPLACE\n"
SEEDS = {
    "v4a": [TEXT + V4A % HUNK.replace("    ", indent) for indent in ["\t", "  "]],
    "unified": [TEXT + UNIFIED % HUNK.replace("    ", indent) for indent in ["\t", "  "]],
    "search_replace": [TEXT + BLOCKS % f"{indent}x = 1\n" for indent in ["\t", "  "]],
    "edits": map(parts, EDITS),
    "nodes": (case["text"] for case in CASES if case["call"] == "read_window"),
    "stored_forms": ["\x01\x00\x01\x02\x03\x01\x01x\x02\x00\x00", "\x06\0\0\0\x60\x01\x01a\0\0\0"],
    "tool_arguments": [CALLS % json.dumps(case["edits"]) for case in EDITS]
    + [CALLS % '{"old_string":"one","new_string":"1"}']
    + [f"{case['call']} {json.dumps({'text': case['text'], 'edits': case['edits']})}" for case in EDITS],
}

for target, seeds in SEEDS.items():
    (HOME / "corpus" / target).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (HOME / "corpus" / target / f"seed-{number}").write_bytes(seed.encode(errors="replace"))
