"""Talk to a zooserve gateway from Python."""
