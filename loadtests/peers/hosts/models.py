"""The starters as a competent user would put them behind any server. Every peer runs this code.

It runs in the peers' own environments, so it imports nothing of zooserve's.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Engine = Callable[[Array], Array]

_EXTRAS = "assets.extra/zooserve"
_SENTENCES_AT_ONCE = 16


class Model:
    """Maps a batch of inputs to float32 [n, outputs]."""

    input_name: str
    dtype: type
    row_shape: tuple[int, ...]
    max_batch = 64

    def __init__(self, version: Path, compiled: bool, threads: int) -> None:
        self._extras = version / _EXTRAS
        manifest = json.loads((self._extras / "manifest.json").read_text())
        self._step = manifest["preprocessing"]
        if compiled:
            copy = manifest["signatures"]["serving_default"]["compiled"]
            self._run = _litert(self._extras / copy["file"], copy["block_rows"], threads)
        else:
            self._run = _tensorflow(version, threads)

    def predict(self, batch: Array) -> Array:
        return self._run(batch)

    def batch_of(self, bodies: Sequence[bytes]) -> Array:
        """From the bytes of each row. A row's texts have a zero byte between them."""
        if self.dtype is not bytes:
            return np.frombuffer(b"".join(bodies), self.dtype).reshape(-1, *self.row_shape)
        return np.array([body.split(b"\0", self.row_shape[0] - 1) for body in bodies], object)


class Digits(Model):
    input_name, dtype, row_shape = "pixels", np.float32, (28, 28, 1)


class Salaries(Model):
    input_name, dtype, row_shape = "YearsExperience", np.float64, (1,)

    def predict(self, batch: Array) -> Array:
        [column] = self._step["columns"]
        features = (batch - column["mean"]) / column["spread"]
        return self._run(features.astype(np.float32))[:, None] + self._step["target_offset"]  # type: ignore[no-any-return]


class Photos(Model):
    """Decodes the whole file, crops the central square, and resizes it in one linear step."""

    input_name, dtype, row_shape = "image", bytes, (1,)
    max_batch = 8

    def predict(self, batch: Array) -> Array:
        return self._run(np.stack([self._pixels(file) for [file] in batch]))

    def _pixels(self, file: bytes) -> Array:
        import cv2

        image = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
        assert image is not None
        side = min(image.shape[:2])
        top, left = ((length - side) // 2 for length in image.shape[:2])
        square = image[top : top + side, left : left + side]
        resized = cv2.resize(square, (self._step["width"], self._step["height"]))
        return cv2.cvtColor(resized, cv2.COLOR_BGR2RGB)


class Sentences(Model):
    """Sorts a batch's sentences by length, as sentence-transformers does, to spare padding."""

    input_name, dtype, row_shape = "texts", bytes, (2,)
    max_batch = 32
    _START, _PADDING, _END, _UNKNOWN = range(4)

    def __init__(self, version: Path, compiled: bool, threads: int) -> None:
        from sentencepiece import SentencePieceProcessor

        super().__init__(version, compiled, threads)
        self._tokenizer = SentencePieceProcessor(str(self._extras / "sentencepiece.bpe.model"))

    def predict(self, batch: Array) -> Array:
        sentences = [self._token_ids(text) for text in batch.ravel()]
        order = np.argsort([len(ids) for ids in sentences])
        parts = []
        for start in range(0, len(order), _SENTENCES_AT_ONCE):
            rows = [sentences[row] for row in order[start : start + _SENTENCES_AT_ONCE]]
            padded = [ids + [self._PADDING] * (len(rows[-1]) - len(ids)) for ids in rows]
            parts.append(self._run(np.array(padded, np.int32)))
        embeddings = np.concatenate(parts)[np.argsort(order)]
        embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
        return np.asarray((embeddings[0::2] * embeddings[1::2]).sum(axis=1, keepdims=True))

    def _token_ids(self, text: bytes) -> list[int]:
        pieces = self._tokenizer.encode(text.decode())[: self._step["window"]]
        return [self._START, *(it + 1 if it else self._UNKNOWN for it in pieces), self._END]


MODELS: dict[str, type[Model]] = {
    "mnist": Digits,
    "salary": Salaries,
    "cat-dog": Photos,
    "text-similarity": Sentences,
}


def _tensorflow(version: Path, threads: int) -> Engine:
    import tensorflow as tf

    if not tf.config.threading.get_intra_op_parallelism_threads():  # once in a process
        tf.config.threading.set_intra_op_parallelism_threads(threads)
    model = tf.saved_model.load(str(version))
    [name] = model.signatures["serving_default"].structured_input_signature[1]

    def run(batch: Array) -> Array:
        [output] = model.signatures["serving_default"](**{name: tf.constant(batch)}).values()
        return np.asarray(output)

    return run


def _litert(copy: Path, block_rows: int, threads: int) -> Engine:
    """Rows run singly where zooserve found that quickest. For one thread at a time."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_path=str(copy), num_threads=threads)
    [feed], [fetch] = interpreter.get_input_details(), interpreter.get_output_details()
    shape = None

    def run(batch: Array) -> Array:
        nonlocal shape
        if batch.shape != shape:
            interpreter.resize_tensor_input(feed["index"], shape := batch.shape)
            interpreter.allocate_tensors()
        interpreter.set_tensor(feed["index"], batch)
        interpreter.invoke()
        return np.asarray(interpreter.get_tensor(fetch["index"]))

    if block_rows > 1:
        return run
    return lambda batch: np.concatenate([run(row[None]) for row in batch])
