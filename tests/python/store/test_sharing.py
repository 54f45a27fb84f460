"""One store used from both hosts, from threads and from processes at once."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

from guarded_edits import AppStore, ConflictError
from support import ROOT, node, output, python, swap

ROUNDS = 40

PYTHON_WRITER = f"""
import sys
sys.path[:0] = {[str(ROOT / "tests" / "python" / folder) for folder in ("store", "helpers")]!r}
import test_sharing
print("ready", flush=True)
sys.stdin.readline()
print(test_sharing.write(sys.argv[1], sys.argv[2]))
"""

NODE_WRITER = f"""
import {{ once }} from "node:events";
import {{ AppStore, ConflictError }} from "guarded-edits";
const [location, name] = process.argv.slice(1);
console.log("ready");
await once(process.stdin, "data");
const store = await AppStore.open(location, {{ sync: "normal", timeout: 60 }});
const shared = await store.editApp({{ app: "a", edits: [{{ old_string: "once", new_string: "once!" }}],
  expected_version: 1, command_id: "shared", on_conflict: "rebase" }});
for (let done = 0; done < {ROUNDS}; ) {{
  const {{ version }} = await store.getApp({{ name: "a" }});
  const edits = [{{ old_string: "|", new_string: `${{name}}-${{done}} |` }}];
  await store.editApp({{ app: "a", edits, expected_version: version }}).then(() => done++, (error) => {{
    if (!(error instanceof ConflictError)) throw error;
  }});
}}
console.log(Number(!shared.replayed));
"""


def write(location, name):
    """Sends the shared command and its own marks. Returns 1 if it was the one to apply that command."""
    with AppStore(location, sync="normal", timeout=60) as store:
        shared = store.edit_app(
            "a", swap("once", "once!"), expected_version=1, command_id="shared", on_conflict="rebase"
        )
        done = 0
        while done < ROUNDS:
            try:
                store.edit_app(
                    "a", swap("|", f"{name}-{done} |"), expected_version=store.get_app("a").version
                )
                done += 1
            except ConflictError:
                continue
    return int(not shared.replayed)


def test_eight_writers_lose_nothing(store, location):
    store.save_app("a", ui="once |")
    starts = [(python, PYTHON_WRITER)] * 2 + [(node, NODE_WRITER)] * 3
    processes = [
        start(code, location, f"w{index}", stdin=subprocess.PIPE)
        for index, (start, code) in enumerate(starts)
    ]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 5
    for process in processes:
        print(file=process.stdin, flush=True)
    with ThreadPoolExecutor(3) as threads:
        applied = [
            *threads.map(write, [location] * 3, ["w5", "w6", "w7"]),
            *(int(output(p)) for p in processes),
        ]
    app = store.load_app("a")
    assert sorted(app.ui.split()) == sorted(
        ["once!", "|", *(f"w{w}-{n}" for w in range(8) for n in range(ROUNDS))]
    )
    assert (sum(applied), app.version, store.verify().ok) == (1, 2 + 8 * ROUNDS, True)


def test_each_host_reads_what_the_other_writes(store, location):
    code = """
    import { createInterface } from "node:readline";
    import { AppStore } from "guarded-edits";
    const store = await AppStore.open(process.argv[1]);
    for await (const line of createInterface(process.stdin)) {
      const app = await store.loadApp({ name: "a" });
      await store.editApp({ app: "a", edits: [{ old_string: ".", new_string: "🦑." }], expected_version: app.version });
      console.log(JSON.stringify(app));
    }"""
    store.save_app("a", ui="\ufeff\0\r\n.", manifest={"b": 1, "a": "é"})
    other = node(code, location, stdin=subprocess.PIPE)
    for _ in range(3):
        seen = store.load_app("a")
        print(file=other.stdin, flush=True)
        assert json.loads(other.stdout.readline()) == seen.to_dict()
        store.edit_app("a", swap("🦑.", "🦑🐙."), expected_version=seen.version + 1)
    output(other)
    assert store.load_app("a").ui == "\ufeff\0\r\n" + "🦑🐙" * 3 + "."


def test_many_can_create_a_store_at_once(location):
    code = "import sys, guarded_edits as g; input(); g.AppStore(sys.argv[1], timeout=60).save_app(sys.argv[2], ui='x')"
    processes = [python(code, location, f"a{index}", stdin=subprocess.PIPE) for index in range(8)]
    for process in processes:
        print(file=process.stdin, flush=True)
    for process in processes:
        output(process)
    assert AppStore(location).list_apps().total == 8
