import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from zoo_runtime.checks import Check, largest_error, read_checks, write_checks
from zooserve.tensors import strings


def error(expected, actual):
    return largest_error({"y": np.array(expected)}, {"y": np.array(actual)})


def test_the_error_is_a_share_of_the_largest_magnitude():
    assert error([-10.0, 0.0], [-10.0, 0.1]) == pytest.approx(0.01)


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ([1.0], [[1.0]]),
        ([1.0], [1]),
        ([10**9], [10**9 + 1]),
        ([1.0], [np.nan]),
        ([np.nan], [1.0]),
        ([np.inf], [-np.inf]),
    ],
)
def test_a_difference_in_kind_is_never_tolerated(expected, actual):
    assert error(expected, actual) == np.inf


def test_outputs_are_matched_by_name():
    one, two = np.ones(1), np.full(1, 2.0)
    assert largest_error({"a": one, "b": two}, {"b": two, "a": one}) == 0
    assert largest_error({"a": one, "b": two}, {"a": two, "b": one}) == 1
    assert largest_error({"a": one}, {"b": one}) == np.inf


@given(arrays.arrays(np.float32, arrays.array_shapes(min_dims=0, min_side=0)))
def test_checks_survive_their_file(tmp_path_factory, tensor):
    file = tmp_path_factory.getbasetemp() / "checks"
    check = Check({"text": strings([b"\0\xff", ""])}, {"y": tensor})
    write_checks(file, [check])
    [read] = read_checks(file)
    assert largest_error(check.inputs, read.inputs) == 0
    assert largest_error(check.outputs, read.outputs) == 0
