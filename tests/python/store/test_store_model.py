"""Random operations on the store, against a reference that keeps every version whole.

Every character of a text is unique, so the reference follows a span by its characters alone.
"""

import itertools
import random

import pytest
from guarded_edits import AppStore, GuardedEditsError, read_window


class Reference:
    def __init__(self):
        self.texts = [None]  # by version; None where there is no app
        self.claims = {}  # for each edit's version, the span that it replaced
        self.commands = {}

    version = property(lambda self: len(self.texts) - 1)

    def write(self, request):
        """Returns the version that the request makes or replays, or the reason why it is refused."""
        if request["id"] in self.commands:
            earlier, version = self.commands[request["id"]]
            return version if earlier == request else "command_id_reused"
        outcome = getattr(self, request["kind"])(request["expected"], *request["details"])
        if outcome == "ok":
            self.commands[request["id"]] = request, self.version
        return self.version if outcome == "ok" else outcome

    def put(self, expected, text):
        if expected != self.version:
            return "version_conflict"
        self.texts.append(text)
        return "ok"

    def save(self, expected, text):
        return self.put(expected, text)

    def delete(self, expected):
        return "app_not_found" if self.texts[-1] is None else self.put(expected, None)

    def restore(self, expected, version):
        is_empty = expected == self.version and self.texts[version] is None
        return "version_not_found" if is_empty else self.put(expected, self.texts[version])

    def edit(self, expected, start, end, new, rebase):
        if self.texts[-1] is None:
            return "app_not_found"
        if expected != self.version and (not rebase or None in self.texts[expected:]):
            return "version_conflict"
        for version in range(expected + 1, self.version + 1):
            before, after = self.texts[version - 1], self.texts[version]
            guarded = before[start:end]
            if version in self.claims:
                a, b = self.claims[version]
                if a <= start <= b if start == end else a < end and start < b:
                    return "version_conflict"
                start += (len(after) - len(before)) * (b <= start)
            elif before != after:
                if not guarded or guarded not in after:
                    return "version_conflict"
                start = after.index(guarded)
            end = start + len(guarded)
        self.claims[self.version + 1] = start, end
        return self.put(self.version, self.texts[-1][:start] + new + self.texts[-1][end:])


def send(store, reference, request):
    options = {"expected_version": request["expected"], "command_id": request["id"]}
    match request["kind"], request["details"]:
        case "save", (text,):
            return store.save_app("a", ui=text, **options)
        case "delete", ():
            return store.delete_app("a", **options)
        case "restore", (version,):
            return store.restore_app("a", version, **options)
        case "edit", (start, end, new, rebase):
            window = read_window(reference.texts[request["expected"]], offset=start, length=end - start)
            by_string = window.text and start % 2
            edit = {"old_string": window.text, "new_string": new} if by_string else window.replace_with(new)
            return store.edit_app("a", [edit], on_conflict="rebase" if rebase else "fail", **options)


def draw(reference, rng, fresh):
    latest = reference.version
    expected = latest if rng.random() < 0.5 else rng.randint(max(1, latest - 6), latest)
    text, roll = reference.texts[expected], rng.random()
    if text is None or roll < 0.02:
        kind, details = "restore", (rng.randint(max(1, latest - 3), latest),)
    elif roll < 0.03:
        kind, details = "delete", ()
    else:
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice([0, 1, 3, 8]))
        if roll < 0.12:
            kind, details = "save", (text[:start] + fresh(4) + text[end:],)
        else:
            kind, details = "edit", (start, end, fresh(rng.randint(start == end, 5)), rng.random() < 0.9)
            # A diff may or may not show a save as touching an insertion point or a close neighbour.
            saves = [v for v in range(expected + 1, latest + 1) if v not in reference.claims]
            around = text[max(0, start - 3) : end + 3]
            if saves and (
                start == end
                or any(text[start:end] in (t or "") and around not in t for t in reference.texts[expected:])
            ):
                return draw(reference, rng, fresh)
    return {"kind": kind, "expected": expected, "details": details, "id": f"c{rng.randrange(20_000)}"}


@pytest.mark.parametrize("seed", range(4))
def test_the_store_agrees_with_the_reference(location, seed):
    rng, reference, sent = random.Random(seed), Reference(), []
    characters = map(
        chr, itertools.chain.from_iterable(zip(range(0x4E00, 0x9FFF), range(0x20000, 0x2A6DF), strict=False))
    )
    fresh = lambda count: "".join(itertools.islice(characters, count))  # noqa: E731
    # Two handles, so that each one's cache keeps falling behind.
    with AppStore(location, sync="normal") as one, AppStore(location, sync="normal") as two:
        reference.texts.append(fresh(80))
        one.save_app("a", ui=reference.texts[1])
        rebased = 0
        for _ in range(1500):
            request = rng.choice(sent) if sent and rng.random() < 0.05 else draw(reference, rng, fresh)
            try:
                receipt = send(rng.choice([one, two]), reference, request)
                outcome, rebased = receipt.version, rebased + bool(receipt.rebased_from)
                sent.append(request)
            except GuardedEditsError as error:
                outcome = error.reason
            assert outcome == reference.write(request), request
        kept = {version: text for version, text in enumerate(reference.texts) if text is not None}
        assert {version: two.load_app("a", version=version).ui for version in kept} == kept
        assert one.verify().ok
        assert rebased > 100
