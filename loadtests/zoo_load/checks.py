"""Telling a right answer from one that merely came quickly."""

import numpy as np

from zoo_load.dialects.base import Answer
from zoo_load.inputs.samples import CLASS_INDEX
from zoo_load.subjects import Subject
from zooserve.tensors import Array, Tensors, dtype_name

# A server may round differently from one batch to the next.
_SAME = 1e-3
# The data's answers may have been printed, or computed by another engine.
_AS_EXPECTED = 1e-2


class WrongAnswer(Exception):
    pass


class Checker:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._labels = [label.encode() for label in subject.labels]
        self._first_answers: dict[tuple[int, str, str], Tensors] = {}

    def check(self, answer: Answer, favourite: int | None) -> None:
        """Raises `WrongAnswer`. `favourite` tells repeated inputs apart."""
        for name, tensor in answer.outputs.items():
            if tensor.dtype.kind in "fcV" and not np.isfinite(tensor).all():
                raise WrongAnswer(f"output {name!r} is not finite")
        # Another version, or a cascade's other model, may rightly have other shapes and classes.
        if answer.site != "cloud" and self._subject.version in ("", answer.version):
            self._check_shapes(answer.outputs)
            if self._subject.preprocessing in ("digit", "photo"):
                self._check_label(answer.outputs)
        if favourite is not None and answer.version and self._subject.repeatable:
            self._check_repeat(answer, favourite)

    def _check_shapes(self, outputs: Tensors) -> None:
        for name, spec in self._subject.signature.outputs.items():
            if (tensor := outputs.get(name)) is None:
                raise WrongAnswer(f"output {name!r} is missing")
            dtype = dtype_name(tensor.dtype)
            if dtype != spec.dtype or not spec.fits(tensor.shape):
                raise WrongAnswer(f"output {name!r} is {dtype} {list(tensor.shape)}, not {spec}")
            if self._subject.preprocessing and len(tensor) != 1:
                raise WrongAnswer(f"output {name!r} has {len(tensor)} rows for one input")

    def _check_label(self, outputs: Tensors) -> None:
        label, likeliest = outputs["label"][0], self._labels[outputs["probabilities"].argmax()]
        if label != likeliest:
            said = label.decode(errors="replace")
            raise WrongAnswer(f"the label is {said!r}, but {likeliest.decode()!r} is the likeliest")

    def _check_repeat(self, answer: Answer, favourite: int) -> None:
        key = (favourite, answer.version, answer.site)
        first = self._first_answers.setdefault(key, answer.outputs)
        for name, tensor in first.items():
            if name not in answer.outputs or not _close(answer.outputs[name], tensor, _SAME):
                raise WrongAnswer(f"version {answer.version} gave one input two values of {name!r}")


def agrees(outputs: Tensors, expected: Tensors) -> bool:
    """Whether an answer is the one that the data gives."""

    def matches(name: str, wanted: Array) -> bool:
        if name in outputs:
            return _close(outputs[name], wanted, _AS_EXPECTED)
        best = [scores.argmax() for scores in outputs.values() if scores.size]
        return name == CLASS_INDEX and best == wanted.ravel().tolist()

    return all(matches(name, wanted) for name, wanted in expected.items())


def _close(found: Array, wanted: Array, tolerance: float) -> bool:
    """Within that share of the largest value, or of 1 if all are smaller."""
    if found.size != wanted.size:
        return False
    if found.dtype.kind not in "fV" or wanted.dtype.hasobject or not found.size:
        return bool(found.ravel().tolist() == wanted.ravel().tolist())
    error = np.abs(found.ravel() - wanted.ravel()).max()
    return bool(error <= tolerance * max(1.0, np.abs(wanted).max()))
