"""Prints the one version number, or sets it: version.py [NEW].

Cargo.toml holds it, and the crate and the Python package read it there. npm cannot, so this copies
it to package.json, and fails if the two differ.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.compile(r'(?m)^version = "(.*)"$')


def main() -> None:
    manifest = ROOT / "Cargo.toml"
    if new := sys.argv[1:]:
        manifest.write_text(VERSION.sub(f'version = "{new[0]}"', manifest.read_text(), 1))
        subprocess.run(["cargo", "update", "--workspace"], cwd=ROOT, check=True)
        subprocess.run(
            ["npm", "version", "--no-git-tag-version", "--allow-same-version", new[0]], cwd=ROOT, check=True
        )
    version = VERSION.findall(manifest.read_text())[0]
    if json.loads((ROOT / "package.json").read_bytes())["version"] != version:
        sys.exit(f"package.json is not at {version}. Run: python scripts/version.py {version}")
    print(version)


if __name__ == "__main__":
    main()
