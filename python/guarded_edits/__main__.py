"""The `guarded-edits` command, which the core implements."""

import sys

from ._native import run_command

__all__: list[str] = []


def main() -> None:
    sys.exit(run_command(sys.argv[1:]))


if __name__ == "__main__":
    main()
