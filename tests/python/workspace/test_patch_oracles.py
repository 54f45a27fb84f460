"""Patches beside other programs: Codex's scenarios, git's own histories, and `git apply`."""

import os
import random
import shutil
import subprocess
from collections import Counter

import dialects
import pytest
from guarded_edits import GuardedEditsError, Workspace
from support import ROOT
from trees import fill, tree

CODEX = ROOT.parent / "shared" / "suites" / "codex"
# Codex overwrites a file in the first two, and leaves half a patch in the third.
FORBIDDEN = ("010", "011", "015")
# More repositories to replay, separated as in PATH.
HISTORIES = [ROOT, *filter(None, os.environ.get("GUARDED_EDITS_HISTORIES", "").split(os.pathsep))]


def git(folder, *arguments, **options):
    command = ["git", "-c", "core.autocrlf=false", "-c", "diff.noprefix=false", "-C", folder, *arguments]
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def files(folder):
    return {
        path: content
        for path, content in tree(folder).items()
        if content is not None and not path.startswith(".git/")
    }


def attempt(workspace, patch):
    try:
        return workspace.apply_patch(patch)
    except GuardedEditsError as refusal:
        assert refusal.reason != "internal_error", patch  # noqa: PT017
        return refusal.reason


@pytest.mark.skipif(not CODEX.exists(), reason="the scenarios in ../shared/suites are absent")
@pytest.mark.parametrize("scenario", sorted(CODEX.glob("0*")), ids=lambda path: path.name)
def test_a_scenario_of_codex(scenario, tmp_path):
    before, expected = files(scenario / "input"), files(scenario / "expected")
    outcome = attempt(Workspace(fill(tmp_path, before)), (scenario / "patch.txt").read_text())
    is_refused = scenario.name.startswith(FORBIDDEN) or before == expected
    assert (isinstance(outcome, str), files(tmp_path)) == (is_refused, before if is_refused else expected)


def changed_texts(repository, commit):
    """Each text file that a commit changes, before and after."""
    texts = {}
    fields = git(
        repository, "diff-tree", "-r", "-z", "--no-renames", "--no-commit-id", f"{commit}~", commit
    ).split(b"\0")
    for facts, path in zip(fields[::2], fields[1::2], strict=False):
        *modes, old, new, _ = facts.decode().lstrip(":").split()
        if not {"120000", "160000"} & set(modes):
            sides = [
                None if set(blob) == {"0"} else git(repository, "cat-file", "blob", blob)
                for blob in (old, new)
            ]
            if not any(
                side and (b"\0" in side or side.decode(errors="ignore").encode() != side) for side in sides
            ):
                texts[path.decode()] = [side if side is None else side.decode() for side in sides]
    return texts


@pytest.mark.parametrize("repository", HISTORIES, ids=str)
def test_a_history_replays(repository, sized):
    if not os.path.exists(f"{repository}/.git"):
        pytest.skip("this is no clone")
    commits, counts = (
        git(repository, "rev-list", "--min-parents=1", "--max-parents=1", "HEAD").decode().split(),
        Counter(),
    )
    for commit in commits[-sized(80, 5000) :]:
        texts = changed_texts(repository, commit)
        before, after = (
            {path: sides[side] for path, sides in texts.items() if sides[side] is not None} for side in (0, 1)
        )
        for flags in [["-C"], ["-U0", "--no-renames"]] * bool(texts):
            patch = git(
                repository,
                "--literal-pathspecs",
                "diff",
                "--text",
                *flags,
                f"{commit}~",
                commit,
                "--",
                *texts,
            ).decode()
            workspace = Workspace.in_memory(before)
            workspace.apply_patch(patch)
            assert workspace.files() == after, commit
            counts["unified"] += 1
        for path, (old, new) in texts.items():
            if dialects.can_say(old, new) and len(old or "") + len(new or "") < 200_000:
                patches = {"v4a": dialects.wrapped(dialects.v4a(path, old, new))}
                patches |= {"search_replace": dialects.search_replace(path, old, new)} if new else {}
                for name, patch in patches.items():
                    workspace = Workspace.in_memory({} if old is None else {path: old})
                    is_refused = isinstance(attempt(workspace, patch), str)
                    assert workspace.files().get(path) == (old if is_refused else new), (commit, path, name)
                    counts.update({name: 1, f"{name} refused": is_refused})
    print(f"\n{repository}: {dict(counts)}")
    assert counts["v4a refused"] <= 0.02 * counts["v4a"]


WORDS = [
    "a",
    "b",
    "c",
    "",
    "  x",
    "-- a/f",
    "++ b/f",
    "@@ -1 +1 @@",
    "é🐙",
    "\\ x",
    "```",
    "*** End Patch",
    "=======",
    "a\rb",
]


def random_pair(rng, words, endings):
    old = [rng.choice(words) + rng.choice(endings) for _ in range(rng.randint(0, 25))]
    new = list(old)
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(new))
        new[at : at + rng.randint(0, 2)] = [
            rng.choice(words) + rng.choice(endings) for _ in range(rng.randint(0, 2))
        ]
    return ["".join(side).removesuffix("\n" * (rng.random() < 0.2)) for side in (old, new)]


def test_what_is_rendered_applies_or_is_refused(sized):
    counts = Counter()
    for seed in range(sized(3000, 100_000)):
        rng = random.Random(seed)
        old, new = random_pair(rng, [*WORDS, *map(str, range(rng.choice([0, 50])))], ["\n"])
        context = rng.choice([1, 3])
        patches = {"unified": dialects.unified("f", old, new, context)} if old != new else {}
        if dialects.can_say(old, new):
            patches["v4a"] = dialects.wrapped(dialects.v4a("f", old, new, context))
            patches["search_replace"] = dialects.search_replace("f", old, new, context)
        for name, patch in patches.items():
            ending = rng.choice(["\n", "\n", "\r\n"])
            workspace = Workspace.in_memory({"f": old.replace("\n", ending)})
            outcome = attempt(workspace, patch.replace("\n", rng.choice(["\n", "\r\n"])))
            wanted = old if isinstance(outcome, str) else new
            assert workspace.files()["f"] == (wanted.replace("\n", ending) if "\n" in old else wanted), (
                seed,
                name,
            )
            counts[name, outcome if isinstance(outcome, str) else "applied"] += 1
    print(f"\n{counts}")
    assert all(
        counts[name, "applied"] > 0.7 * sum(n for (own, _), n in counts.items() if own == name)
        for name, _ in counts
    )


def test_what_git_writes_gives_what_git_apply_does(tmp_path, sized):
    names = ["a", "b c", "d/é", 'q"\\', "d/e/f", "x", "x/y"]
    agreed = Counter()
    for seed in range(sized(60, 3000)):
        rng, (theirs, ours) = random.Random(seed), (tmp_path / "theirs", tmp_path / "ours")
        before, after, endings = {}, {}, rng.choice([["\n"], ["\r\n"], ["\n", "\r\n"]])
        for path, to in zip(
            rng.sample(names[:-1], 4), rng.sample([*names[:3], *names[4:5], names[-1]], 4), strict=True
        ):
            old, new = (
                rng.choice(["", "", "\ufeff"]) + text
                for text in random_pair(rng, [*WORDS, *map(str, range(40))], endings)
            )
            before |= {path: old} if rng.random() < 0.9 else {}
            after |= {rng.choice([path, to]) if path != "x" else to: new} if rng.random() < 0.9 else {}
        for folder in theirs, ours:
            shutil.rmtree(folder, ignore_errors=True)
        git(fill(theirs, before), "init", "-q"), git(theirs, "add", "-A")
        start = git(theirs, "write-tree").decode().strip()
        git(theirs, "rm", "-rqf", "--ignore-unmatch", ".")
        for path in after:
            fill(theirs, {path: after[path]}).joinpath(path).chmod(rng.choice([0o644, 0o644, 0o755]))
        git(theirs, "add", "-A")
        patch = git(theirs, "diff", "--cached", "-C", "-M30%", f"-U{rng.choice([1, 3])}", start)
        # In half of the rounds the files have gained a line since.
        drifted = {path: text + "\nlater\n" * (seed % 2) for path, text in before.items()}
        shutil.rmtree(theirs)
        is_taken = (
            subprocess.run(
                ["git", "apply"], input=patch, cwd=fill(theirs, drifted), capture_output=True
            ).returncode
            == 0
        )
        outcome = attempt(Workspace(fill(ours, drifted), sync="normal"), patch.decode())
        if seed % 2 == 0 and patch:
            adds_odd_name = outcome == "path_refused" and any(
                "\\" in path and path not in before for path in after
            )
            assert adds_odd_name or files(ours) == {path: text.encode() for path, text in after.items()}, (
                seed,
                outcome,
            )
        if is_taken and not isinstance(outcome, str):
            assert files(ours) == files(theirs), seed
            assert all(
                os.access(ours / path, os.X_OK) == os.access(theirs / path, os.X_OK) for path in files(ours)
            ), seed
        agreed[is_taken, not isinstance(outcome, str)] += 1
    print(f"\n(git applied, we applied): {agreed}")
    assert agreed[True, True] > 10 * agreed[True, False]
