"""The object that the child process hosts: one loaded SavedModel, and what can be asked of it."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from zoo_runtime.analysis.flattening import Program
from zoo_runtime.analysis.samples import samples
from zoo_runtime.analysis.traits import decide_traits
from zoo_runtime.checks import (
    TOLERANCE,
    Check,
    checks_file,
    largest_error,
    read_checks,
    write_checks,
)
from zoo_runtime.compiler import Compiler, NotCompiled
from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zoo_store.manifest import ServedSignature
from zooserve.errors import FailedPrecondition, Unimplemented, ZooserveError
from zooserve.tensors import Signature, join_rows, row_count, take_rows
from zooserve.tfserving.tensors import spec_of

_ROWS_CONFIRMED = 8


class Inspector:
    """A step that takes over `step_seconds` ends the process, since native code cannot be stopped.

    Each step takes what is known of a signature so far, and can only turn shortcuts off.
    """

    def __init__(
        self, saved_model: Path, tags: tuple[str, ...], extras: Path, step_seconds: int
    ) -> None:
        self._saved_model = saved_model
        self._extras = extras
        self._step_seconds = step_seconds
        self._engine = TensorFlowEngine(saved_model, tags)
        self._compiler = Compiler(saved_model, self._engine, tags)
        self._checks: dict[str, list[Check]] = {}
        self._copies: dict[str, Path] = {}

    def describe(self) -> dict[str, ServedSignature]:
        """Every signature that can be called, with what its graph allows."""
        meta_graph = self._engine.meta_graph
        signatures = {}
        for name, definition in sorted(meta_graph.signature_def.items()):
            if definition.outputs and not name.startswith("__saved_model_"):
                with suppress(Unimplemented):
                    signatures[name] = _signature(definition)
        if not signatures:
            raise FailedPrecondition("it has no signature whose inputs and outputs are all dense")
        return {
            name: ServedSignature(signature=signatures[name], traits=traits)
            for name, traits in decide_traits(meta_graph, signatures).items()
        }

    def confirm_rows(self, name: str, served: ServedSignature) -> ServedSignature:
        """Run sample rows alone, and compare their answers to those that they got together."""
        with self._deadline():
            if all(self._same_alone(name, check) for check in self._checks_for(name, served)):
                return served
        return served.without_batching("sample rows got other answers together than alone")

    def compile(self, name: str, served: ServedSignature) -> ServedSignature:
        """Signatures that compute the same, as a Keras export's two do, share one file."""
        with self._deadline():
            checks = self._checks_for(name, served)
            if not checks:
                return served.without_copy("it refused generated samples: add a warm-up file")
            own_file = self._extras / f"{quote(name, safe='')}.float32.tflite"
            file = self._copies.setdefault(self._fingerprint(name), own_file)
            make = self._compiler.measure if file.exists() else self._compiler.compile
            try:
                copy = make(name, checks, file, "float32", not served.traits.not_batched)
            except NotCompiled as reason:
                return served.without_copy(str(reason))
        write_checks(checks_file(self._extras, name), checks)
        return replace(served, compiled=copy)

    def retime(self, name: str, served: ServedSignature) -> ServedSignature:
        """Check and time a stored copy on this processor."""
        assert served.compiled
        checks = read_checks(checks_file(self._extras, name))
        copy, precision = self._extras / served.compiled.file, served.compiled.precision
        by_row = not served.traits.not_batched
        with self._deadline():
            try:
                timed = self._compiler.measure(name, checks, copy, precision, by_row)
            except NotCompiled as reason:
                return served.without_copy(str(reason))
        return replace(served, compiled=timed)

    def _checks_for(self, name: str, served: ServedSignature) -> list[Check]:
        assert not served.traits.not_cached, "a trial run would have side effects"
        if name not in self._checks:
            self._checks[name] = []
            for inputs in samples(self._saved_model, name, served.signature):
                with suppress(ZooserveError):
                    self._checks[name].append(Check(inputs, self._engine.run(name, inputs)))
        return self._checks[name]

    def _same_alone(self, name: str, check: Check) -> bool:
        if len({tensor.shape[:1] for tensor in check.inputs.values()}) > 1:
            return True  # such a request never joins a batch
        rows = min(row_count(check.inputs), _ROWS_CONFIRMED)
        try:
            alone = [
                self._engine.run(name, take_rows(check.inputs, at, at + 1)) for at in range(rows)
            ]
        except ZooserveError:
            return False
        error = largest_error(take_rows(check.outputs, 0, rows), join_rows(alone))
        return error <= TOLERANCE["float32"]

    def _fingerprint(self, name: str) -> str:
        meta_graph = self._engine.meta_graph
        definition = meta_graph.signature_def[name]
        graph = Program(meta_graph.graph_def).flatten(definition.inputs, definition.outputs)
        return graph.fingerprint()

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        signal.alarm(self._step_seconds)
        try:
            yield
        finally:
            signal.alarm(0)


def _signature(definition: Any) -> Signature:
    inputs, outputs = (
        {name: spec_of(info) for name, info in sorted(infos.items())}
        for infos in (definition.inputs, definition.outputs)
    )
    return Signature(inputs, outputs, tuple(sorted(definition.defaults)))
