"""The functions and classes that call the core."""
