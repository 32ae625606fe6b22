import numpy as np
import pytest
import tensorflow as tf
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.graphs import trace, traits_of, traits_of_traced
from tests.support.saved_models import rows
from zoo_runtime.analysis import computing_rules, moving_rules, ops


def weights(*shape):
    return tf.constant(np.random.default_rng(0).normal(size=shape), tf.float32)


def count(x):
    return tf.shape(x)[0]


def called(function):
    return tf.function(function, autograph=False)


# Each takes [n,4,6].
INDEPENDENT = {
    "dense": lambda x: tf.nn.softmax(tf.nn.bias_add(x @ weights(6, 3), weights(3))),
    "tensordot": lambda x: tf.tensordot(x, weights(6, 3), 1),
    "flatten by count": lambda x: tf.reshape(x, [count(x), -1]),
    "flatten by width": lambda x: tf.reshape(x, [-1, 24]),
    "fold and unfold": lambda x: tf.reshape(tf.reshape(x, [-1, 6]) @ weights(6, 2), [-1, 8]),
    "attention": lambda x: tf.nn.softmax(tf.einsum("bqd,bkd->bqk", x, x)) @ x,
    "there and back": lambda x: tf.transpose(tf.cumsum(tf.transpose(x, [1, 0, 2])), [1, 0, 2]),
    "class token": lambda x: tf.concat([tf.tile(weights(1, 1, 6), [count(x), 1, 1]), x], 1),
    "filled": lambda x: x + tf.ones(tf.shape(x)),
    "indexing": lambda x: x[:, None, ..., 1:3][..., 0],
    "convolution": lambda x: tf.nn.conv1d(x, weights(2, 6, 3), 1, "SAME"),
    "embedding": lambda x: tf.gather(weights(2, 5), tf.cast(x > 0, tf.int32)),
    "top k": lambda x: tf.gather(x, tf.math.top_k(x, 2).indices, batch_dims=2),
    "nested calls": called(lambda x: called(lambda y: tf.split(y, 2, axis=2)[1])(x) * 2),
}
DEPENDENT = {
    "centred": lambda x: x - tf.reduce_mean(x, 0),
    "scaled by the largest": lambda x: x / tf.reduce_max(x),
    "mixed only above 1000": lambda x: tf.where(x > 1000, tf.reverse(x, [0]), x),
    "mixed in a called function": called(lambda x: called(tf.cumsum)(x)),
    "mixed in a branch": lambda x: tf.cond(x[0, 0, 0] > 9, lambda: x[::-1], lambda: x),
    "divided by the count": lambda x: x / tf.cast(count(x), tf.float32),
    "numbered": lambda x: tf.range(count(x)),
    "filled with the count": lambda x: tf.fill([count(x)], count(x)),
    "as wide as the batch": lambda x: tf.ones([count(x), count(x)]),
    "row by row": lambda x: tf.matmul(x[:, 0], x[:, 0], transpose_b=True),
    "broadcast against itself": lambda x: x[:, 0, 0] + x[:, 0, :1],
    "softmax down the batch": lambda x: tf.nn.softmax(x[:, 0, 0]),
    "squeezed": lambda x: tf.squeeze(x),
    "first row": lambda x: x[:1],
    "doubled": lambda x: tf.concat([x, x], 0),
    "more rows": lambda x: tf.reshape(x, [-1, 6]),
    "reshaped across rows": lambda x: tf.reshape(tf.reshape(x, [-1, 16]), [-1, 24]),
    "reshaped after a transpose": lambda x: tf.reshape(tf.transpose(x, [1, 0, 2]), [-1, 24]),
    "one row only": lambda x: tf.reshape(x, [1, 24]),
    "weighted by place": lambda x: x * weights(3, 1, 1),
    "filtered": lambda x: tf.boolean_mask(x, x[:, 0, 0] > 0),
    "gathered from itself": lambda x: tf.gather(x, tf.cast(x[:, 0, 0] > 0, tf.int32)),
    "padded to the longest": lambda x: tf.sequence_mask(tf.cast(x[:, 0, 0], tf.int32)),
    "batch statistics": lambda x: tf.compat.v1.nn.fused_batch_norm(
        x[..., None], weights(1), weights(1)
    )[0],
    "constant": lambda x: weights(1, 2),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_independent_rows_are_batched(name):
    traced = trace(INDEPENDENT[name], rows(4, 6))
    assert traits_of_traced(traced).not_batched is None
    assert_same_alone(traced, (4, 6))


@pytest.mark.parametrize("name", DEPENDENT)
def test_dependent_rows_are_cached_but_not_batched(name):
    traits = traits_of(DEPENDENT[name], rows(4, 6))
    assert traits.not_batched
    assert traits.not_cached is None


@pytest.mark.parametrize(
    ("shape", "reason"), [([], "scalar"), ([8, 2], "fixed batch size"), (None, "any shape")]
)
def test_an_input_needs_a_free_batch_axis(shape, reason):
    assert reason in traits_of(tf.negative, tf.TensorSpec(shape)).not_batched


def test_inputs_must_meet_row_for_row():
    assert traits_of(tf.add, rows(1), rows(3)).not_batched is None
    assert traits_of(tf.add, rows(), rows(1)).not_batched


def test_a_free_width_may_not_divide_into_rows():
    assert traits_of(lambda x: tf.reshape(x, [-1, 2]), rows(None)).not_batched


@pytest.mark.parametrize(
    ("feature", "batched"),
    [
        (tf.io.FixedLenFeature([2], tf.float32), True),
        (tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True), False),
        (tf.io.VarLenFeature(tf.float32), False),
    ],
)
def test_examples_are_batched_unless_padded_to_the_longest(feature, batched):
    def parse(examples):
        x = tf.io.parse_example(examples, {"x": feature})["x"]
        return tf.sparse.to_dense(x) if isinstance(x, tf.SparseTensor) else x

    assert (traits_of(parse, tf.TensorSpec(None, tf.string)).not_batched is None) == batched


def test_split_strings_are_padded_to_the_longest():
    assert traits_of(lambda x: tf.strings.split(x).to_tensor(), rows(dtype="string")).not_batched


def test_every_listed_op_exists_and_every_rule_is_for_a_pure_one():
    assert {op for op in ops.PURE | ops.INITIALISING if not hasattr(tf.raw_ops, op)} == set()
    assert {*computing_rules.RULES, *moving_rules.RULES} <= ops.PURE


def along(x, axis, item):
    return x[(slice(None),) * (axis % x.shape.rank) + (item,)]


# Each takes the latest tensor, an earlier one and an axis, which may well be the batch's.
STEPS = {
    "add": lambda x, y, axis: x + y,
    "weigh": lambda x, y, axis: x * weights(2, *[1] * abs(axis)),
    "sum": lambda x, y, axis: tf.reduce_sum(x, axis),
    "max": lambda x, y, axis: tf.reduce_max(x, axis, keepdims=True),
    "cumsum": lambda x, y, axis: tf.cumsum(x, axis),
    "softmax": lambda x, y, axis: tf.nn.softmax(x, axis),
    "swap": lambda x, y, axis: tf.experimental.numpy.swapaxes(x, 0, axis),
    "transpose": lambda x, y, axis: tf.transpose(x),
    "expand": lambda x, y, axis: tf.expand_dims(x, axis),
    "squeeze": lambda x, y, axis: tf.squeeze(x, axis),
    "stack": lambda x, y, axis: tf.stack([x, -x], axis),
    "unstack": lambda x, y, axis: tf.unstack(x, 2, axis)[1],
    "concat": lambda x, y, axis: tf.concat([x, y], axis),
    "split": lambda x, y, axis: tf.split(x, 2, axis)[1],
    "pick": lambda x, y, axis: along(x, axis, 0),
    "pick last": lambda x, y, axis: x[None, ..., -1],
    "flip": lambda x, y, axis: along(x, axis, slice(None, None, -1)),
    "gather": lambda x, y, axis: tf.gather(x, [[0, 0]], axis=axis),
    "look up": lambda x, y, axis: tf.gather(weights(2, 2), tf.cast(x > 0, tf.int32), axis=axis),
    "one hot": lambda x, y, axis: tf.one_hot(tf.cast(x > 0, tf.int32), 2, axis=axis),
    "pad": lambda x, y, axis: tf.pad(x, [[0, at == axis] for at in range(x.shape.rank)]),
    "tile": lambda x, y, axis: tf.tile(x, [1 + (at == axis) for at in range(x.shape.rank)]),
    "fold": lambda x, y, axis: tf.reshape(x, [-1, 2 ** (axis + 2)]),
    "by count": lambda x, y, axis: tf.reshape(x, [count(y), -1][:: 1 if axis else -1]),
    "shape like": lambda x, y, axis: tf.reshape(x, tf.shape(y)),
    "spread": lambda x, y, axis: tf.broadcast_to(x, tf.shape(y)),
    "by size": lambda x, y, axis: x * tf.cast(tf.shape(y)[axis], tf.float32),
    "matmul": lambda x, y, axis: tf.matmul(x, y, transpose_a=axis < 0, transpose_b=axis % 2 == 1),
    "project": lambda x, y, axis: tf.tensordot(x, weights(2, 2), [[axis], [0]]),
    "call": lambda x, y, axis: called(lambda a, b: (a * 2, b))(x, y)[axis % 2],
}
programs = st.lists(
    st.tuples(st.sampled_from(sorted(STEPS)), st.integers(0, 5), st.integers(-2, 2)),
    min_size=1,
    max_size=5,
)


@settings(max_examples=100)
@given(programs, st.sampled_from([(), (2,), (2, 2), (1, 2), (None, 2), (2, None)]))
def test_whatever_is_batched_gives_each_row_its_own_answer(program, shape):
    def run(x):
        made = [x]
        for step, earlier, axis in program:
            try:
                made.append(STEPS[step](made[-1], made[earlier % len(made)], axis))
            except (ValueError, TypeError, IndexError, ZeroDivisionError, tf.errors.OpError):
                continue  # this step does not fit these shapes
        return made[-1]

    traced = trace(run, rows(*shape))
    assume(traits_of_traced(traced).not_batched is None)
    assert_same_alone(traced, [size or 2 for size in shape])


def assert_same_alone(traced, shape):
    def answer(x):
        try:
            return traced(x0=tf.constant(x)).numpy()
        except tf.errors.InvalidArgumentError:
            return None

    # Two rows fit every axis of size 2, so a mix-up of axes would run, and not merely fail.
    for size in (2, 3):
        batch = np.random.default_rng(size).normal(size=(size, *shape)).astype(np.float32)
        together, alone = answer(batch), [answer(row[None]) for row in batch]
        assert all((it is None) == (together is None) for it in alone)
        if together is not None:
            assert len(together) == size
            np.testing.assert_allclose(np.concatenate(alone), together, rtol=1e-4, atol=1e-4)
