"""Compiles a signature to LiteRT, and keeps the copy only if it agrees with TensorFlow."""

import contextlib
import io
import re
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tensorflow as tf

from zoo_runtime.checks import TOLERANCE, Check, largest_error
from zoo_runtime.engines.litert import LiteRtEngine
from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zoo_runtime.machine import processor
from zoo_runtime.quantizing import quantize_wide_layers
from zoo_store.manifest import CompiledCopy, Precision
from zooserve.errors import InvalidInput
from zooserve.tensors import Tensors, take_rows

_BLOCK_ROWS = 16
# What blocks must gain to be worth a second interpreter's memory, unless the copy is small.
_BLOCK_GAIN = 1.25
_SMALL_BYTES = 1 << 20
_TIMING_SECONDS = 0.05


class NotCompiled(Exception):
    """Says why a signature has no copy."""


class Compiler:
    """Makes copies of one SavedModel's signatures, with `reference` as the truth."""

    def __init__(
        self, saved_model: Path, reference: TensorFlowEngine, tags: tuple[str, ...] = ("serve",)
    ) -> None:
        self._tags = tags
        self._saved_model = saved_model
        self._reference = reference

    def compile(
        self, signature: str, checks: list[Check], target: Path, precision: Precision, by_row: bool
    ) -> CompiledCopy:
        """Write the copy to `target`, or raise `NotCompiled`. `by_row`: rows are independent."""
        target.write_bytes(self._convert(signature, precision))
        try:
            return self.measure(signature, checks, target, precision, by_row)
        except NotCompiled:
            target.unlink()
            raise

    def measure(
        self, signature: str, checks: list[Check], target: Path, precision: Precision, by_row: bool
    ) -> CompiledCopy:
        """Check and time the copy in `target` on this processor, or raise `NotCompiled`."""
        engine = LiteRtEngine(target, 1 if by_row else None)
        error = _verify(engine, checks, TOLERANCE[precision])
        sample = take_rows(checks[0].inputs, 0, 1) if by_row else checks[0].inputs
        return CompiledCopy(
            file=target.name,
            precision=precision,
            largest_error=error,
            block_rows=_best_block(target, checks[0].inputs) if by_row else 1,
            litert_us=microseconds(lambda: engine.run(sample)),
            tensorflow_us=microseconds(lambda: self._reference.run(signature, sample)),
            processor=processor(),
        )

    def _convert(self, signature: str, precision: Precision) -> bytes:
        ops = self._reference.meta_graph.meta_info_def.stripped_op_list.op
        if precision == "int8" and any(op.name == "Conv2D" for op in ops):
            return quantize_wide_layers(self._convert(signature, "float32"))
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                converter = tf.lite.TFLiteConverter.from_saved_model(
                    str(self._saved_model), signature_keys=[signature], tags=set(self._tags)
                )
                if precision == "int8":
                    converter.optimizations = [tf.lite.Optimize.DEFAULT]
                return bytes(converter.convert())
        except Exception as error:  # the converter raises whatever its passes do
            lacking = sorted(set(re.findall(r"'tf\.(\w+)' op is neither", str(error))))
            first_line = str(error).strip().partition("\n")[0][:200]
            cause = f"it cannot express {', '.join(lacking)}" if lacking else first_line
            raise NotCompiled(f"the LiteRT converter refused it: {cause}") from error


def microseconds(run: Callable[[], object]) -> float:
    """Processor time per warm call, which other work on the machine disturbs least."""
    run()
    run()
    calls, start = 0, time.process_time()
    while (spent := time.process_time() - start) < _TIMING_SECONDS or calls < 3:
        run()
        calls += 1
    return round(spent / calls * 1e6, 1)


def _verify(engine: LiteRtEngine, checks: list[Check], tolerance: float) -> float:
    try:
        error = max(largest_error(check.outputs, engine.run(check.inputs)) for check in checks)
    except InvalidInput as fault:
        raise NotCompiled(f"its copy failed on a check input: {fault}") from fault
    if error > tolerance:
        raise NotCompiled(f"its copy is {error:.2g} off TensorFlow, where {tolerance:g} is allowed")
    return error


def _best_block(copy: Path, inputs: Tensors) -> int:
    block = {
        name: np.resize(tensor, (_BLOCK_ROWS, *tensor.shape[1:])) for name, tensor in inputs.items()
    }
    singly, together = LiteRtEngine(copy, 1), LiteRtEngine(copy, _BLOCK_ROWS)
    try:
        same = largest_error(singly.run(block), together.run(block)) == 0
    except InvalidInput:
        return 1
    if singly.has_free_axis:  # blocks then share the one interpreter, and cost nothing
        return _BLOCK_ROWS if same else 1
    gain = microseconds(lambda: singly.run(block)) / microseconds(lambda: together.run(block))
    needed = 1 if copy.stat().st_size < _SMALL_BYTES else _BLOCK_GAIN
    return _BLOCK_ROWS if same and gain > needed else 1
