"""The one place that gives this release's number, for both distributions."""

VERSION = "0.2.0"
