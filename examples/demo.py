"""The main features from Python. Each tool call here is one that a model would make."""

import os
import shutil
import tempfile
from pathlib import Path

from guarded_edits import AppStore, Toolbox, Workspace
from guarded_edits.remote import CommandFiles


def step(title):
    print(f"\n== Python: {title}\n")


def names(workspace):
    return ", ".join(file.path for file in workspace.list_files())


root = Path(tempfile.mkdtemp(prefix="shop-"))
shutil.copy(Path(__file__).with_name("page.html"), root)
(root / "style.css").write_bytes(b"h1 { color: navy }\n")
workspace = Workspace(root)
toolbox = Toolbox(workspace=workspace)

step("an edit with the wrong quote is refused, and the model accepts the correction")
edit = {"path": "page.html", "old_string": "We're open from 9", "new_string": "We're open from 8"}
refusal = toolbox.reply("edit_file", edit)
print(refusal.text, end="\n\n")
print(toolbox.reply("accept_suggestion", {"id": refusal.data["suggestion_id"]}).text)

step("three files change together, and one undo reverts them")
link = {"old_string": "</title>", "new_string": '</title><link rel="stylesheet" href="css/shop.css">'}
workspace.apply(
    [
        {"op": "edit", "path": "page.html", "edits": [link]},
        {"op": "move", "path": "style.css", "to": "css/shop.css"},
        {"op": "write", "path": "robots.txt", "text": "User-agent: *\n"},
    ]
)
print("After the change:", names(workspace))
workspace.undo()
print("After the undo:  ", names(workspace))

step("a person sees the diff, and approves it")
proposal = toolbox.prepare("edit_file", {"path": "style.css", "old_string": "navy", "new_string": "teal"})
print(proposal.diff)
print(toolbox.commit(proposal).text)

step("a checkpoint rewinds what a shell did")
checkpoint = workspace.checkpoint("before the turn")
(root / "style.css").unlink()
(root / "debug.log").write_bytes(b"oops\n")
for file in workspace.diff_since(checkpoint.id).files:
    print(f"Since the checkpoint: {file.action} {file.path}")
workspace.restore(checkpoint.id)
print("After the restore:   ", names(workspace))

step("the same tools work in a sandbox")
if os.name == "posix":
    # The prefix ["env"] runs commands locally. In real use it is ["docker", "exec", "-i", name].
    remote = Toolbox(workspace=Workspace.remote(CommandFiles(["env"], root)))
    print(remote.reply("edit_file", {"path": "style.css", "old_string": "teal", "new_string": "plum"}).text)
else:
    print("Skipped, because the stand-in for a sandbox needs a POSIX shell.")

step("a model builds an app, and reads the data that a person enters")
ui = """<h1>Orders</h1><p id="list"></p>
<script type="module">oma.onChange(({ items }) => (list.textContent = items.map((item) => item.fields.ink)));</script>"""
with AppStore(root / "apps.db") as store:
    app_tools = Toolbox(store, data=True)
    app_tools.reply("save_app", {"name": "orders", "ui": ui})
    store.add_item("orders", {"ink": "Sepia"}, actor="human")
    for event in app_tools.call("data_changes", {"collection": "orders"})["events"]:
        print(event["actor"], event["type"], event["fields"])
print(f"To open it: guarded-edits serve --store {root / 'apps.db'} --apps --http 8080")
