"""Random operations, outside saves and undos, against a dictionary of bytes.

Each line of each file is made only once. So the model knows without any diff what an undo or a
rebase must give, if it is not refused.
"""

import itertools
import random
from collections import Counter

import pytest
from guarded_edits import GuardedEditsError
from trees import delete, edit, fill, move, opener, sha, texts, write

PATHS = ["a", "b", "d/a", "d/e/c", "é f"]


class Model:
    def __init__(self, rng, workspace):
        self.rng, self.workspace, self.files = rng, workspace, {}
        self.words = (sha(str(n))[:12] for n in itertools.count())
        # For each change: the files before and after it, and the lines that it swapped if it did only that.
        self.changes, self.undone, self.reads = {}, set(), []

    def text(self):
        ending = self.rng.choice(["\n", "\r\n"])
        return self.rng.choice(["", "\ufeff"]) + "".join(f"{next(self.words)} 🐙{ending}" for _ in range(8))

    def word_in(self, text):
        return self.rng.choice(text.lstrip("\ufeff").split()[::2])

    def operation(self, files, swaps):
        """One operation, made to `files` too; a refusal's reason if it must fail."""
        path, other, kind = self.rng.choice(PATHS), self.rng.choice(PATHS), self.rng.random()
        if path not in files:
            if kind < 0.05:
                return delete(path), "file_not_found"
            files[path] = self.text()
            return write(path, files[path]), None
        if kind < 0.7:
            old, new = self.word_in(files[path]), next(self.words)
            files[path] = files[path].replace(old, new)
            swaps.append((old, new))
            return edit(path, old, new), None
        if kind < 0.73:
            return edit(path, "absent", ""), "no_match"
        if kind < 0.85:
            return delete(path, expected_sha256=sha(files.pop(path))), None
        if other in files:
            return move(path, other), "already_exists"
        files[other] = files.pop(path)
        return move(path, other), None

    def record(self, receipt, files, swaps=None):
        assert receipt.change == len(self.changes) + 1
        assert all(file.sha256 == sha(files[file.path]) for file in receipt.files if file.action != "deleted")
        self.changes[receipt.change], self.files = (self.files, files, swaps), files

    def apply(self):
        files, operations, swaps, reason = dict(self.files), [], [], None
        while not reason and (not operations or self.rng.random() < 0.4):
            operation, reason = self.operation(files, swaps)
            operations.append(operation)
        outcome = self.attempt(self.workspace.apply, operations)
        if reason:
            assert outcome == reason
        else:
            self.record(outcome, files, swaps if len(swaps) == len(operations) else None)
        return "refused" if reason else "applied"

    def save(self):
        if self.workspace.root and self.files:
            path = self.rng.choice(list(self.files))
            word, ending = self.word_in(self.files[path]), "\r\n" if "\r" in self.files[path] else "\n"
            new = next(self.words) + self.rng.choice(["", f" 🐙{ending}{word}"])
            self.files = {**self.files, path: self.files[path].replace(word, new)}
            fill(self.workspace.root, {path: self.files[path]})
        return "saved"

    def undo(self):
        standing = [change for change in self.changes if change not in self.undone][-6:]
        if not standing:
            return "nothing"
        change = self.rng.choice(standing)
        before, after, swaps = self.changes[change]
        touched = {path for path in before | after if before.get(path) != after.get(path)}
        if swaps is None and self.files != after:
            return "nothing"
        outcome = self.attempt(self.workspace.undo, change)
        if isinstance(outcome, str):
            assert outcome == "file_changed"
            assert any(self.files.get(path) != after.get(path) for path in touched) or change < len(
                self.changes
            )
            return "undo refused"
        files = before if self.files == after else self.swapped([(new, old) for old, new in reversed(swaps)])
        merged = self.files != after
        # What a change that is undone had itself taken back may stand again; the model leaves that alone.
        self.undone.add(change)
        self.record(
            outcome, files, [(new, old) for old, new in reversed(swaps)] if swaps and not merged else None
        )
        return "undo merged" if merged else "undone"

    def swapped(self, swaps):
        files = self.files
        for old, new in swaps:
            files = {path: text.replace(old, new) for path, text in files.items()}
        return files

    def read(self):
        if self.files:
            path, line = self.rng.choice(list(self.files)), self.rng.randint(1, 8)
            self.reads.append(self.workspace.read_file(path, start_line=line, end_line=line))
            assert self.reads[-1].text == self.files[path].lstrip("\ufeff").splitlines(True)[line - 1]
        return "read"

    def rebase(self):
        if not self.reads:
            return "nothing"
        seen, word = self.reads.pop(), next(self.words)
        edits = [seen.replace_with(word + seen.text[12:])]
        outcome = self.attempt(
            self.workspace.edit_file, seen.path, edits, expected_sha256=seen.sha256, on_conflict="rebase"
        )
        if isinstance(outcome, str):
            assert outcome == ("file_changed" if seen.path in self.files else "file_not_found")
            return "rebase refused"
        assert seen.text in self.files[seen.path]
        is_stale = sha(self.files[seen.path]) != seen.sha256
        self.record(outcome, self.swapped([(seen.text[:12], word)]), [(seen.text[:12], word)])
        return "rebased" if is_stale else "applied"

    def attempt(self, call, *arguments, **options):
        try:
            return call(*arguments, **options)
        except GuardedEditsError as error:
            return error.reason


@pytest.mark.parametrize("kind", ["disk", "memory"])
def test_the_workspace_does_what_the_model_does(kind, tmp_path, sized):
    done = Counter()
    for seed in range(sized(100, 3000)):
        rng = random.Random(seed)
        model = Model(rng, opener(kind, tmp_path / str(seed))())
        for step in range(60):
            done[
                rng.choice([model.apply, model.apply, model.save, model.undo, model.read, model.rebase])()
            ] += 1
            assert texts(model.workspace) == model.files, (seed, step)
    print(f"\n{done}")
    assert done["undo merged"] > done["undo refused"] > 0
    assert done["rebased"] > done["rebase refused"] / 2 > 0
