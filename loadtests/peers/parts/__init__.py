"""The measurements, each of which can be run alone."""
