"""The servers that zooserve is measured against. Each module runs as a program of its own."""
