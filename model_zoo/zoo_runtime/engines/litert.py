"""Runs the compiled copy of one signature."""

import threading
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from zooserve.errors import InvalidInput
from zooserve.tensors import ANY_SIZE, Tensors, join_rows, row_count, take_rows

# A smaller copy is read once for all threads, and then outlives changes to its file. A larger one
# is mostly an embedding table, of which mapping brings in only the rows that are used.
_MAPPED_FROM_BYTES = 32 << 20


class LiteRtEngine:
    """Safe to call from several threads, each of which gets interpreters of its own.

    Given `block_rows`, the rows are independent, and run in blocks of that size and then one by
    one. Fixed sizes spare the interpreter from reallocating, and make a row's answer the same
    whatever shared its batch. Given `None`, each call runs whole.

    A model with another free axis, such as a sentence's length, reallocates anyway and seldom
    fills a block, so one interpreter runs its rows in blocks of at most that size.
    """

    def __init__(self, path: Path, block_rows: int | None) -> None:
        self.file_bytes = path.stat().st_size
        is_large = self.file_bytes >= _MAPPED_FROM_BYTES
        self._model = (
            {"model_path": str(path)} if is_large else {"model_content": path.read_bytes()}
        )
        self._block_rows = block_rows
        self._per_thread = threading.local()

    @property
    def has_free_axis(self) -> bool:
        return self._session(1).has_free_axis

    def run(self, inputs: Tensors) -> Tensors:
        """Raises `InvalidInput` if the copy refuses these shapes or values."""
        try:
            if self._block_rows is None:
                return self._session(0).run(inputs)
            rows = row_count(inputs)
            if self._block_rows > 1 and self.has_free_axis:
                session = self._session(1)
                starts = range(0, rows, self._block_rows)
                blocks = [take_rows(inputs, start, start + self._block_rows) for start in starts]
                return join_rows([session.run(block) for block in blocks])
            in_blocks = rows - rows % self._block_rows
            if in_blocks in (0, rows):
                return self._run_blocks(inputs, self._block_rows if in_blocks else 1)
            return join_rows(
                [
                    self._run_blocks(take_rows(inputs, 0, in_blocks), self._block_rows),
                    self._run_blocks(take_rows(inputs, in_blocks, rows), 1),
                ]
            )
        except (RuntimeError, ValueError) as error:
            self._per_thread.__dict__.clear()  # a failed interpreter may be left half resized
            raise InvalidInput(f"the model refused this input: {error}") from error

    def _run_blocks(self, inputs: Tensors, size: int) -> Tensors:
        return self._session(size).run_blocks(inputs, size)

    def _session(self, size: int) -> "_Session":
        sessions: dict[str, _Session] = self._per_thread.__dict__
        key = str(size)
        if key not in sessions:
            sessions[key] = _Session(self._model)
        return sessions[key]


class _Session:
    """One interpreter, resized only when the shapes change."""

    def __init__(self, model: Mapping[str, object]) -> None:
        self._interpreter = Interpreter(**model, num_threads=1)
        signature = self._interpreter.get_signature_runner()
        self._inputs = {name: it["index"] for name, it in signature.get_input_details().items()}
        self._outputs = {name: it["index"] for name, it in signature.get_output_details().items()}
        self.has_free_axis = any(
            ANY_SIZE in it["shape_signature"][1:] for it in signature.get_input_details().values()
        )
        self._shapes: list[tuple[int, ...]] | None = None

    def run(self, inputs: Tensors) -> Tensors:
        interpreter = self._interpreter
        self._resize([inputs[name].shape for name in self._inputs])
        for name, index in self._inputs.items():
            interpreter.set_tensor(index, inputs[name])
        interpreter.invoke()
        return {name: interpreter.get_tensor(index) for name, index in self._outputs.items()}

    def run_blocks(self, inputs: Tensors, size: int) -> Tensors:
        rows = row_count(inputs)
        if rows == size:
            return self.run(inputs)
        interpreter = self._interpreter
        self._resize([(size, *inputs[name].shape[1:]) for name in self._inputs])
        feeds = [(index, inputs[name]) for name, index in self._inputs.items()]
        fetches = [(index, list[np.ndarray]()) for index in self._outputs.values()]
        for start in range(0, rows, size):
            for index, tensor in feeds:
                interpreter.set_tensor(index, tensor[start : start + size])
            interpreter.invoke()
            for index, blocks in fetches:
                blocks.append(interpreter.get_tensor(index))
        return {
            name: np.concatenate(blocks)
            for name, (_, blocks) in zip(self._outputs, fetches, strict=True)
        }

    def _resize(self, shapes: list[tuple[int, ...]]) -> None:
        if shapes != self._shapes:
            for index, shape in zip(self._inputs.values(), shapes, strict=True):
                self._interpreter.resize_tensor_input(index, shape, strict=True)
            self._interpreter.allocate_tensors()
            self._shapes = shapes
