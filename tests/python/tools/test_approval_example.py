"""examples/approval, in a real browser."""

import contextlib
import os
import subprocess
from pathlib import Path

from support import ROOT


@contextlib.contextmanager
def server(*arguments, port=0):
    command = ["node", ROOT / "examples" / "approval" / "server.mjs", *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env={**os.environ, "PORT": str(port)}
    ) as running:
        try:
            yield running.stdout.readline().strip().split(" works on ")
        finally:
            running.terminate()


def test_a_person_picks_a_hunk_after_a_restart_and_an_edit_of_their_own(page, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with server() as (url, root):
        page.goto(url)
        page.get_by_text("Send").click()
        page.get_by_role("checkbox").first.uncheck()
    file = Path(root, "shop.md")
    file.write_text(own := file.read_text().replace("nine", "ten"))
    with server(root, port=url.rpartition(":")[2]):
        page.get_by_placeholder("A note").fill("<b>Tea stays.")
        page.get_by_text("Write the ticked parts").click()
        assert "The person says: <b>Tea stays." in page.get_by_text("I was told").inner_text()
    assert file.read_text() == own.replace("Cake costs 4", "Cake costs 5")
