"""A model that calls the file tools, and a person who saves a file beside it."""

from guarded_edits import Toolbox
from trees import texts

EDITOR = "str_replace_based_edit_tool"
OWN = (
    "read_file list_files search_files edit_file write_file move_file move_lines replace_in_files "
    "delete_file undo_change accept_suggestion"
)
ALL = [*OWN.split(), "apply_patch", EDITOR, "str_replace_editor", "memory"]


class Model:
    def __init__(self, workspace, tools=ALL, **options):
        self.workspace, self.toolbox = workspace, Toolbox(workspace=workspace, tools=tools, **options)

    def ok(self, tool, **arguments):
        reply = self.toolbox.reply(tool, arguments)
        assert not reply.is_error, reply.text
        return reply.text

    def refused(self, tool, **arguments):
        before, reply = texts(self.workspace), self.toolbox.reply(tool, arguments)
        assert (reply.is_error, texts(self.workspace)) == (True, before), reply.text
        return reply.text


def save(workspace, path, text):
    workspace.write_file(path, text, expected_sha256=workspace.read_file(path).sha256)
