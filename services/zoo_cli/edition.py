"""Which distribution this is. `zooserve-lite` is the same source, less training and load tests."""

from importlib import util
from pathlib import Path

from zooserve.errors import FailedPrecondition

IS_LITE = util.find_spec("zoo_training") is None


def refuse_both_editions() -> None:
    """They install the same files, so the later one has overwritten the earlier one's."""
    installed = Path(__file__).parents[1]  # `importlib.metadata` would slow every command's start
    if not IS_LITE and any(installed.glob("zooserve_lite-*.dist-info")):
        raise FailedPrecondition(
            "zooserve and zooserve-lite are both installed, and share files. "
            "Run `pip uninstall zooserve zooserve-lite`, and then install one of them"
        )
