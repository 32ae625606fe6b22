"""Which distribution this is. `zooserve-lite` is the same source, less training and load tests."""

from importlib import metadata, util

from zooserve.errors import FailedPrecondition

IS_LITE = util.find_spec("zoo_training") is None


def refuse_both_editions() -> None:
    """They install the same files, so the later one has overwritten the earlier one's."""
    if not IS_LITE and any(metadata.distributions(name="zooserve-lite")):
        raise FailedPrecondition(
            "zooserve and zooserve-lite are both installed, and share files. "
            "Run `pip uninstall zooserve zooserve-lite`, and then install one of them"
        )
