"""`zooserve.v1` as JSON over HTTP, for browsers and curl."""
