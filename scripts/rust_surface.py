"""Prints the crate's public surface, from rustdoc's pages. tests/surface-rust.txt is its snapshot.

Usage: rust_surface.py [CHECKOUT]
"""

import html
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# Of the traits that the compiler implements by itself, those that a program can name.
AUTO_TRAITS = re.compile(r"impl.* !?(Send|Sync|Unpin|UnwindSafe|RefUnwindSafe) for")


def text(markup: str) -> str:
    markup = re.sub(r"(?s)<summary.*?</summary>|/\* private fields \*/", "", markup)
    return " ".join(html.unescape(re.sub(r"<.*?>", "", markup.replace("<div", " <div"))).split())


def declarations(page: str) -> Iterator[str]:
    """An item, its own methods, and the traits that it has without their methods."""
    page, _, automatic = page.partition('id="blanket-implementations"')[0].partition(
        'id="synthetic-implementations"'
    )
    page, _, traits = page.partition('id="trait-implementations"')
    yield from map(text, re.findall(r'(?s)<pre class="rust item-decl">(.*?)</pre>', page))
    yield from map(text, re.findall(r'(?s)<h4 class="code-header">(.*?)</h4>', page))
    implemented, implied = (
        map(text, re.findall(r'(?s)<h3 class="code-header">(.*?)</h3>', part)) for part in (traits, automatic)
    )
    yield from sorted(
        [*(line for line in implemented if "Structural" not in line), *filter(AUTO_TRAITS.match, implied)]
    )


def main() -> None:
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parent.parent
    subprocess.run(
        ["cargo", "doc", "--quiet", "--locked", "--release", "--no-deps", "--features=cli"],
        cwd=root,
        check=True,
    )
    metadata = json.loads(
        subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=root)
    )
    print(
        "features",
        *next(crate for crate in metadata["packages"] if crate["name"] == "guarded-edits")["features"],
    )
    pages = Path(metadata["target_directory"]) / "doc" / "guarded_edits"
    for name in sorted(
        re.findall(r'<li><a href="([\w/]*\w+\.\w+\.html)"', (pages / "all.html").read_text("utf-8"))
    ):
        print(name.removesuffix(".html"), *declarations((pages / name).read_text("utf-8")), sep="\n  ")


if __name__ == "__main__":
    main()
