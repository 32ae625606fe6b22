"""The inputs of one call."""

from typing import NamedTuple

from zooserve.tensors import Tensors

# In `Sample.expected`: the index of the right class, for a model that gives only scores.
CLASS_INDEX = "labels"


class Sample(NamedTuple):
    """`expected` holds the right answer by output name, where the data gives one."""

    inputs: Tensors
    expected: Tensors
