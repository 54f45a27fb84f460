"""Prints all timings, of which docs/performance.md has the main ones. Name sections to run only those."""

import json
import subprocess
import sys
from statistics import geometric_mean

import app_data
import checkpoints
import code_edits
import conversations
import costs
import files
import large_edits
import over_mcp
import patches
import python_store
import python_text
import workloads
from costs import ROOT


def in_node(section):
    def run(loaded):
        command = ["node", "bench/node.mjs", section]
        return json.loads(subprocess.check_output(command, cwd=ROOT, input=json.dumps(loaded).encode()))

    return run


def hashing_floor(loaded):
    workload = loaded["diffs"][0]
    command = ["cargo", "bench", "-q", "--locked", "--features=host", "--bench=hashing_floor"]
    floor, apart = map(float, subprocess.check_output(command, cwd=ROOT).split())
    name = workload["name"]
    one = {**loaded, "guarded": [workload]}
    hosts = {
        "Python": dict(python_text.hashed(one))[name]["ours"],
        "Node": dict(in_node("hashed")(one))[name]["ours"],
    }
    yield name, {"floor": floor, "`sha2` twice": apart, **hosts}


# In each table, the first contender's figure is given, and each other's as a multiple of it.
SECTIONS = {
    "python-hashed": ("Guarded edits with both hashes, Python", python_text.hashed),
    "node-hashed": ("Guarded edits with both hashes, Node", in_node("hashed")),
    "floor": ("Beside two interleaved SHA-256 streams alone", hashing_floor),
    "python-text": ("Guarded edits, text only, Python", python_text.unhashed),
    "node-text": ("Guarded edits, text only, Node", in_node("unhashed")),
    "node-utf16": ("Guarded edits in UTF-16 units, text only, Node", in_node("utf16")),
    "python-strings": ("STRING edits, Python", python_text.strings),
    "node-strings": ("STRING edits, Node", in_node("strings")),
    "python-diffs": ("`edits_between`, Python", python_text.diffs),
    "node-diffs": ("`editsBetween`, Node", in_node("diffs")),
    "python-store": ("A small edit to a 160 KB app, Python", python_store.edits),
    "node-store": ("A small edit to a 160 KB app, Node", in_node("store")),
    "far": ("A cached 160 KB app on a distant PostgreSQL, Python", python_store.far_away),
    "history": ("A 160 KB app as its versions add up", python_store.history_length),
    "mcp-apps": ("A small edit to a 160 KB app over MCP stdio, at normal", over_mcp.apps),
    "app-scripts": ("An edit inside a sample app's script, over MCP stdio, at normal", code_edits.apps),
    "code": ("An edit to 3,000 lines of code, Python", code_edits.files),
    "items": ("An app's data over MCP stdio, at normal", app_data.items),
    "mcp-files": ("`edit_file` over MCP stdio", over_mcp.files),
    "unified": ("A unified patch with two hunks a file, Python", patches.on_disk),
    "python-v4a": ("V4A hunks in memory, Python", patches.in_memory),
    "node-v4a": ("V4A hunks in memory, Node", in_node("v4a")),
    "files": ("One small edit to each file, Python", files.edits),
    "named": ("`edit_file` in a named conversation, Python", conversations.named),
    "long": ("A conversation as its calls add up", conversations.length),
    "state": ("`state()` after reading 100 files", conversations.state_size),
    "previews": ("`preview` of a 100 KB file, Python", conversations.previews),
    "checkpoint-first": ("The first checkpoint, beside a shadow git", checkpoints.section("first")),
    "checkpoint-later": ("A later one, after five files changed", checkpoints.section("later")),
    "checkpoint-size": ("The first one on disk", checkpoints.section("size")),
    "checkpoint-growth": ("What 18 later ones add", checkpoints.section("growth")),
    "checkpoint-memory": ("The whole process's peak memory in the first one", checkpoints.section("memory")),
    "large-edits": ("What a model sends and reads", large_edits.characters),
    "outlines": ("An outline, beside the syntax check", large_edits.outlines),
    "opening": ("Opening a workspace and editing one file", files.opening),
    "search": ("Searching a tree", files.searches),
    "refusals": ("A refusal on 200 KB, beside a success with its hashes", costs.refusals),
    "growth": ("Ten times the input", costs.growth),
    "start": ("Start-up", costs.start_up),
    "memory": ("Peak memory beyond the input and the result, 10 MB", costs.memory),
}
UNITS = {
    "memory": "MB",
    "checkpoint-memory": "MB",
    "state": "KB",
    "large-edits": "characters",
    "checkpoint-size": "KB",
    "checkpoint-growth": "KB",
}


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def print_table(key, rows):
    title, unit = SECTIONS[key][0], UNITS.get(key, "µs")
    first, *others = rows[0][1]
    print(
        f"### {title}\n\n| | {first}, {unit} | {' | '.join(others)} |\n| --- |{' ---: |' * (1 + len(others))}"
    )
    for name, times in rows:
        print(
            f"| {name} | {figure(times[first])} |", *(f"{figure(times[o] / times[first])}× |" for o in others)
        )
    if key.endswith(("hashed", "text", "strings", "scripts")):
        means = [geometric_mean(times[other] / times[first] for _, times in rows) for other in others]
        print("| **geometric mean** | |", *(f"**{figure(mean)}×** |" for mean in means))
    print(flush=True)


if __name__ == "__main__":
    loaded = workloads.load()
    if not workloads.TRACES.exists():
        print("The recordings in ../shared/traces are absent, so their rows are skipped.\n")
    for key in sys.argv[1:] or SECTIONS:
        if rows := list(SECTIONS[key][1](loaded)):
            print_table(key, rows)
