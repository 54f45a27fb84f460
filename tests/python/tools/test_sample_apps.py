"""The sample apps of open-mcp-apps, unchanged, in Chromium under the official AppBridge."""

import contextlib
import json
import tarfile
import time

import pytest
from chats import chatting
from guarded_edits import AppStore
from support import ROOT

ARCHIVE = ROOT.parent / "shared" / "suites" / "apps.tar.xz"

# What each app shows only once it has its sample data.
APPS = {
    "bill-calendar": ".bill-main",
    "builder-progress": ".step-title",
    "companion": ".know-pill",
    "competitor-weekly": ".source-row",
    "event-countdowns": "button.delete",
    "family-week": ".dinner-slot.filled",
    "hydration-tally": ".log-amount",
    "job-kit": ".action-row",
    "knowledge-cards": ".knowledge-card",
    "meal-planner": ".meal-cell.filled",
    "project-pulse": ".task-card.is-click",
    "savings-goals": ".goal-card",
    "study-cards": ".deck-cover",
    "training-log": ".history-row",
}
# Some apps show only this day or week, so the browser's clock is set to a day that has sample data.
DAY, OTHER_DAYS = "2026-07-24", {"family-week": "2026-07-29"}
FIRST_CLICKS = {"companion": "[data-tab=about]"}
# The app's own bug: it uses `event.currentTarget` after an `await`, when that is null in any browser.
OWN_ERRORS = {"savings-goals": ["reading 'reset'"]}

# The app, the kind of write, a value of the stored item, a selector and how often it then matches, and the steps.
# A step clicks the first match of a selector, or fills it with what follows " = ".
# fmt: off
WRITES = [
    ("bill-calendar", "add", "Mine", ".bill:has-text('Mine')", 1,
        "#addToggle; #billName = Mine; #billAmount = 7; text=Save bill"),
    ("bill-calendar", "change", "paid", ".bill.overdue", 0,
        ".bill.overdue button; [data-action=toggle-paid]"),
    ("bill-calendar", "delete", None, ".bill", 6,
        ".bill.upcoming:not(:has-text('Mine')) button; [data-action=delete]"),
    ("companion", "change", "Mine", ":is(.know-pill, .know-row):has-text('Mine')", 1,
        ".know-actions button; .inline-edit textarea = Mine; .inline-edit [type=submit]"),
    ("companion", "delete", None, ".know-actions", 8, ".know-pill:not(:has-text('Mine')) button:last-child"),
    ("competitor-weekly", "add", "@mine", ".source-row:has-text('@mine')", 1,
        "#handleInput = mine; text=Add source"),
    ("competitor-weekly", "change", "paused", ".source-row.paused:has-text('@mine')", 1,
        "[aria-label='Pause @mine']"),
    ("competitor-weekly", "delete", None, ".source-row", 3, ".remove-source"),
    ("event-countdowns", "add", "Mine", "[aria-label='Delete Mine']", 1,
        "#addToggle; #titleInput = Mine; #dateInput = 2027-01-02; #categoryInput = Own; #saveEvent"),
    ("event-countdowns", "delete", None, "button.delete", 3, "button.delete"),
    ("family-week", "add", "Mine", ".dish-name:text-is('Mine')", 1,
        ".dinner-slot:not(.filled); #dinnerDish = Mine; #saveDinnerButton"),
    ("family-week", "change", "Other", ".dish-name:text-is('Other')", 1,
        ".dinner-slot.today; #dinnerDish = Other; #saveDinnerButton"),
    ("family-week", "delete", None, ".dinner-slot.filled", 5, ".dinner-slot.filled; #clearDinnerButton"),
    ("hydration-tally", "add", "coffee", "[aria-label='Delete 500 mL coffee log' i]", 1,
        "[data-drink=coffee]; [data-amount='500']"),
    ("hydration-tally", "delete", None, "button.delete", 3, "button.delete:not([aria-label*=coffee i])"),
    ("job-kit", "add", "Mine", "p:text-is('Mine')", 1, "#update-message-input = Mine; #save-update-button"),
    ("job-kit", "change", "done", ".action-state.done", 2, "button.action-state"),
    ("knowledge-cards", "delete", None, ".knowledge-card", 7, ".knowledge-card; .danger-zone"),
    ("knowledge-cards", "change", "Mine", ".knowledge-card .topic-chip:text-is('Mine')", 1,
        ".knowledge-card; input[list] = Mine; text=Save changes"),
    ("meal-planner", "add", "Mine", ".dish:text-is('Mine')", 1,
        ".meal-cell.empty; #dishInput = Mine; text=Save meal"),
    ("meal-planner", "change", "Other", ".dish:text-is('Other')", 1,
        ".meal-cell.filled; #dishInput = Other; text=Save meal"),
    ("meal-planner", "delete", None, ".meal-cell.filled", 6, ".meal-cell.filled.is-today; #deleteMeal"),
    ("project-pulse", "add", "Mine", ".task-title:text-is('Mine')", 1,
        "#add-btn; #task-title = Mine; #modal-save"),
    ("project-pulse", "change", "Other", ".task-title:text-is('Other')", 1,
        ".task-title; #task-title = Other; #modal-save"),
    ("savings-goals", "add", "Mine", ".goal-card:has-text('Mine')", 1,
        "#addGoalButton; #goalTitle = Mine; #goalTarget = 9; #goalDate = 2027-01-02; text=Save goal"),
    ("savings-goals", "change", "reached", ".goal-card.reached:has-text('Mine')", 1,
        "[aria-label$='to Mine'] = 9; .goal-card:has-text('Mine') .fund-button"),
    ("savings-goals", "delete", None, ".goal-card", 3, ".remove-button"),
    ("study-cards", "add", "Mine", ".deck-cover:has-text('Mine')", 1,
        "#frontInput = Q; #backInput = A; #deckInput = Mine; #manualSubmit"),
    ("study-cards", "change", DAY, ".deck-cover:has-text('Mine') :disabled", 1,
        ".deck-cover:has-text('Mine') button; #revealButton; .rating-button.easy; #backToDecksButton"),
    ("training-log", "add", "Mine", ".history-row:has-text('Mine')", 1,
        "#recordButton; #sessionFocus = Mine; #saveRecordButton"),
]
# fmt: on


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not ARCHIVE.exists():
        pytest.skip("the apps in ../shared/suites are absent")
    unpacked = tmp_path_factory.mktemp("apps")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(unpacked, filter="data")
    return unpacked


def seed(store, app):
    declared = list(json.loads((app / "manifest.json").read_bytes()).get("collections", []))
    # The store gives each item a new id, and some items refer to earlier ones.
    ids = {}
    for item in json.loads((app / "fixtures.json").read_bytes())["items"]:
        collection = item.get("collection") or (declared or [app.name])[0]
        fields = {key: ids.get(str(value), value) for key, value in item["fields"].items()}
        added = store.add_item(collection, fields, group=item.get("group", ""), position=item.get("position"))
        ids[item.get("id")] = added.id


def stored(store):
    """Each item's group and values, by its id."""
    lists = [store.list_items(own.collection, limit=500) for own in store.list_collections()]
    return {item.id: [item.group, *item.fields.values()] for items in lists for item in items}


@contextlib.contextmanager
def running(browser, path, name):
    with chatting(browser, path) as chat:
        chat.clock.set_system_time(f"{OTHER_DAYS.get(name, DAY)}T12:00")
        # Each click would wait for an animation to end.
        chat.emulate_media(reduced_motion="reduce")
        # Narrower, some apps hide their forms behind tabs.
        chat.evaluate("window.frameWidth = 1100")
        chat.show(name=name)
        if name in FIRST_CLICKS:
            chat.app.locator(FIRST_CLICKS[name]).click()
        chat.app.locator(APPS[name]).first.wait_for()
        yield chat
        assert chat.asked == []


def shows(chat, selector, count):
    matches = chat.app.locator(selector)
    if count:
        matches.nth(count - 1).wait_for()
    matches.nth(count).wait_for(state="detached")


def write(chat, store, kind, value, selector, count, steps):
    before = stored(store)
    assert chat.app.locator(selector).count() != count
    for step in steps.split("; "):
        target, _, text = step.partition(" = ")
        control = chat.app.locator(target).first
        control.fill(text) if text else control.click()
    if kind == "delete":
        chat.app.locator("guarded-edits-notice").get_by_role("button", name="Delete").click()
    shows(chat, selector, count)
    after = stored(store)
    [changed] = [key for key in before | after if before.get(key) != after.get(key)]
    assert (changed in before, changed in after) == (kind != "add", kind != "delete")
    assert kind == "delete" or value in after[changed]


def check_errors(chat, name, words):
    # The chat hears of an error at once, but the store only with the page's next poll.
    chat.wait_for_function("(count) => heard.length >= count", arg=len(words))
    deadline = time.monotonic() + 20
    while len(errors := chat.call("app_errors", name=name)["errors"]) < len(words):
        assert time.monotonic() < deadline
    for told in chat.evaluate("heard"), [error["message"] for error in errors]:
        assert len(told) == len(words), told
        assert all(word in text for word, text in zip(words, told, strict=True)), told


@pytest.mark.parametrize("name", APPS)
def test_a_sample_app_runs_and_keeps_what_the_person_does(browser, folder, tmp_path, name):
    path, writes = tmp_path / "a.db", [row for app, *row in WRITES if app == name]
    with AppStore(path, sync="normal") as store:
        assert sorted(store.import_apps(folder)) == list(APPS)
        seed(store, folder / name)
        with running(browser, path, name) as chat:
            for row in writes:
                write(chat, store, *row)
            check_errors(chat, name, OWN_ERRORS.get(name, []))
    if writes:
        with running(browser, path, name) as chat:
            for _, _, selector, count, _ in writes:
                shows(chat, selector, count)
            assert chat.evaluate("heard") == []
