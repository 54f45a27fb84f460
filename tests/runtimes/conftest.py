import json
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A project outside the checkout, with a copy of the package as npm would install it."""
    folder = tmp_path_factory.mktemp("project")
    package = folder / "node_modules" / "guarded-edits"
    for part in ["dist", "native"]:
        shutil.copytree(ROOT / "node" / part, package / "node" / part)
    shutil.copy(ROOT / "package.json", package)
    (folder / "node_modules" / "codemirror").symlink_to(ROOT / "node_modules" / "codemirror")
    (folder / "package.json").write_text('{"private": true, "type": "module"}')
    home = ROOT / "tests" / "cases"
    files = [*home.glob("*.json"), *home.glob("refusals/*.json"), home / "workspace" / "files.json"]
    (folder / "cases.json").write_text(
        json.dumps([case for file in files for case in json.loads(file.read_bytes())])
    )
    shutil.copy(Path(__file__).with_name("suite.mjs"), folder)
    return folder
