"""The side-by-side benchmark. Not installed: run it with `make bench`."""
