"""Decides from a SavedModel's graph which shortcuts are safe. Runs only in a child process."""
