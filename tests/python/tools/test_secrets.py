"""What a model's tools keep out of sight and out of reach by default."""

import os
import subprocess

import pytest
from guarded_edits import Toolbox, Workspace
from model_calls import TOOLS
from support import COMMAND, refusal, swap
from trees import fill, texts

KEY = "-----BEGIN RSA PRIVATE KEY-----\nSECRET\n"
SECRETS = {
    **dict.fromkeys(
        [".env", "app/.ENV.local", "prod.env", ".netrc", ".aws/credentials", ".git/config"], "SECRET\n"
    ),
    **dict.fromkeys(["deploy", "tls/site.pem"], KEY),
    **dict.fromkeys([".env~", "prod.tfstate.backup", "secrets.prod.yaml", ".git/FETCH_HEAD"], "SECRET\n"),
    "exported": "Bag Attributes\n" + KEY,
    "account.json": '{"private_key": "-----BEGIN PRIVATE KEY-----\\nSECRET"}',
    ".npmrc": "//host/:_authToken=SECRET\n",
    ".bare/config": "[core]\n\trepositoryformatversion = 0\nSECRET\n",
}
PLAIN = {
    **dict.fromkeys(
        [".env.example", ".env.d.ts", "id_rsa.pub", ".env/bin/activate", ".npmrc", "credentials.py"], "x\n"
    ),
    "site.pem": "-----BEGIN CERTIFICATE-----\n",
    "parse.py": f"HEAD = {KEY!r}\n",
}


@pytest.mark.parametrize("path", SECRETS)
def test_no_tool_shows_or_changes_a_secret(holding, path):
    workspace = holding({path: SECRETS[path], "other": "x\n"})
    toolbox, before = Toolbox(workspace=workspace, tools=TOOLS), texts(workspace)
    copy = f"diff --git a/{path} b/copy\nsimilarity index 100%\ncopy from {path}\ncopy to copy\n"
    for tool, arguments in [
        ("read_file", {"path": path}),
        ("str_replace_based_edit_tool", {"command": "view", "path": path}),
        ("edit_file", {"path": path, "edits": swap("SECRE7", "x")}),
        ("write_file", {"path": path, "text": ""}),
        ("move_file", {"path": path, "to": "plain"}),
        ("delete_file", {"path": path}),
        ("apply_patch", {"patch": copy}),
    ]:
        answer = toolbox.call(tool, arguments)
        assert (answer["reason"], "SECRET" in str(answer)) == ("path_refused", False), tool
    for arguments in [{"query": "SECRET"}, {"query": "SECRET", "path": path}]:
        assert toolbox.call("search_files", arguments).get("total", 0) == 0
    assert path not in toolbox.reply("edit_file", {"path": "other", "edits": swap("SECRET", "x")}).text
    assert "`allow_secrets`" in toolbox.reply("read_file", {"path": path}).text
    assert texts(workspace) == before
    assert "SECRET" in workspace.read_file(path).text
    assert (
        "SECRET" in Toolbox(workspace=workspace, allow_secrets=[path]).reply("read_file", {"path": path}).text
    )


@pytest.mark.parametrize("path", PLAIN)
def test_what_only_looks_like_one_is_shown(path):
    assert Toolbox(workspace=Workspace.in_memory({path: PLAIN[path]})).call("read_file", {"path": path})["ok"]


def test_a_secret_does_not_show_through_a_link_or_an_undo(tmp_path):
    workspace = Workspace(fill(tmp_path, {".env": "SECRET", "deploy": KEY, "prod": "SECRET"}))
    (tmp_path / "link").symlink_to(".env"), (tmp_path / ".env.prod").symlink_to("prod")
    toolbox = Toolbox(workspace=workspace)
    os.link(tmp_path / ".env", tmp_path / "hard")
    for path in ["link", ".env.prod", "./.env.prod/.", "hard"]:
        assert toolbox.reply("read_file", {"path": path}).is_error
        assert "SECRET" not in toolbox.reply("search_files", {"query": "SEC", "path": path}).text
    workspace.apply([dict(op="delete", path=path) for path in [".env", "deploy"]])
    assert "SECRET" not in str(toolbox.call("undo_change", {"change": 1}))
    assert (tmp_path / "deploy").read_text() == KEY
    assert not toolbox.reply("write_file", {"path": "new/.env", "text": "A=1"}).is_error


def test_the_command_allows_a_secret(tmp_path):
    call = [*COMMAND, "call", "read_file", '{"path": ".env"}', "--root", fill(tmp_path, {".env": "x"})]
    assert [
        subprocess.run(call + more, capture_output=True).returncode
        for more in ([], ["--allow-secret", ".env"])
    ] == [1, 0]


def test_a_hard_link_outside_the_root_is_not_written_through(tmp_path):
    root = fill(tmp_path / "root", {"a": "1"})
    os.link(root / "a", root / "b"), os.link(root / "a", tmp_path / "store")
    assert "`allow_outside_links`" in str(
        refusal("path_refused", Workspace(root).edit_file, "a", swap("1", "2"))
    )
    refusal(
        "path_refused", Workspace(root).apply_patch, "diff --git a/a b/a\nold mode 100644\nnew mode 100755\n"
    )
    Workspace(root).apply([dict(op="delete", path="a"), dict(op="write", path="a", text="2")])
    assert [path.read_text() for path in (root / "a", root / "b", tmp_path / "store")] == ["2", "1", "1"]


@pytest.mark.parametrize("path", [".hg/hgrc", "sub/.jj/new", ".SVN/entries", "bare/config", "bare/hooks/new"])
def test_no_repository_is_written_to(holding, path):
    workspace = holding(dict.fromkeys(["bare/HEAD", "bare/objects/a", "bare/refs/a", "docs/HEAD"], ""))
    refusal("path_refused", workspace.write_file, path, "x")
    workspace.write_file("docs/new", "x")


def test_a_denied_pattern_denies_the_path_that_it_spells(holding):
    workspace = holding({"app/[id]/secret.ts": ""}, deny=["app/[id]/secret.ts"])
    refusal("path_refused", workspace.read_file, "app/[id]/secret.ts")
