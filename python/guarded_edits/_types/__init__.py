"""The edits and results, which are plain data."""
