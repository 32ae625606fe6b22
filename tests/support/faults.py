"""A model that really crashes or hangs on request, and load under which to break things."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import psutil

from tests.support.servers import eventually, running
from zooserve import Batch

MODEL = "fragile"
CRASH, HANG = -1, -2


def save_fragile(folder):
    """y = 2x, except for `CRASH` and `HANG`. TensorFlow aborts on a transform of length 0."""
    import tensorflow as tf

    from tests.support.saved_models import rows, save, signature

    def double(x):
        length = tf.where(tf.reduce_any(x == CRASH), 0, 4)
        spectrum = tf.raw_ops.RFFT(input=tf.zeros([4]), fft_length=[length])
        zero = tf.reduce_sum(tf.abs(spectrum))
        [zero] = tf.while_loop(lambda _: tf.reduce_any(x == HANG), lambda it: [it * 2], [zero])
        return {"y": 2 * x + zero}

    save(folder, serving_default=signature(double, x=rows()))


def ask(client, number):
    reply = client.predict(MODEL, Batch({"x": np.float32([number])}))
    assert reply.result["y"].tolist() == [2 * number]
    return reply


def processes_named(word, root=None):
    found = []
    for process in running(psutil.Process(root).children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            found += [process] if word in " ".join(process.cmdline()) else []
    return found


def engines(server):
    """The processes that have TensorFlow loaded: Ray's replicas, or the local backend's child."""
    root = server.process.pid
    return processes_named("ray::ServeReplica", root) or processes_named("zoo_runtime.child", root)


_numbers = itertools.count(1)


@contextmanager
def under_load(server, threads=4):
    """Yields a function that waits for more answers. Raises if any call fails or is wrong."""
    answers, finished = [], threading.Event()

    def keep_calling():
        while not finished.wait(0.005):
            answers.append(ask(client, next(_numbers)))

    def more_answers():
        enough = len(answers) + 5 * threads
        eventually(lambda: len(answers) > enough or any(it.done() for it in callers), "answers")

    with server.client() as client, ThreadPoolExecutor(threads) as pool:
        callers = [pool.submit(keep_calling) for _ in range(threads)]
        try:
            more_answers()
            yield more_answers
            more_answers()
        finally:
            finished.set()
            for caller in callers:
                caller.result()
