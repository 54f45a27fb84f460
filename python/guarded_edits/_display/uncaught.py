"""What IPython shows for a refusal that nobody caught: the explanation, and the caller's own frames."""

import sys
import traceback
from pathlib import Path


def render(error: Exception) -> list[str]:
    shell = sys.modules["IPython"].get_ipython()
    # IPython asks twice: for the screen, and for its own history.
    if hasattr(shell, "kernel") and vars(error).get("_shown_at") != shell.execution_count:
        vars(error)["_shown_at"] = shell.execution_count
        sys.modules["IPython.display"].display(error)
    # The first frame is IPython's own.
    frames = traceback.extract_tb(error.__traceback__)[1:]
    theirs = [frame for frame in frames if Path(__file__).parents[1] not in Path(frame.filename).parents]
    cause = traceback.format_exception(error.__cause__) if error.__cause__ else []
    lines = [*cause, "Traceback (most recent call last):", *traceback.format_list(theirs)]
    return [*(line.rstrip() for line in lines), f"{type(error).__name__}: {error}"]
