"""Describes a version for `zooserve models` and the model list."""

from zoo_runtime.servable import Servable
from zoo_store.routing import Routing
from zoo_store.steps.table import Column, NumberColumn, TableStep
from zooserve.tensors import DEFAULT_SIGNATURE, RAW_SIGNATURE, Signature
from zooserve.v1 import inference_pb2 as pb
from zooserve.v1.tensors import encode_specs


def summarize(servable: Servable, raw: Signature | None) -> pb.ModelInfo:
    """`raw` is the signature that the version's pipeline provides."""
    manifest = servable.manifest
    step = manifest.preprocessing
    columns = step.columns if isinstance(step, TableStep) else ()
    signatures = {
        name: _describe(servable, name, served.signature)
        for name, served in manifest.signatures.items()
    }
    if raw:
        signatures[RAW_SIGNATURE] = _describe(servable, DEFAULT_SIGNATURE, raw)
        for column in columns:
            _describe_column(column, signatures[RAW_SIGNATURE].inputs[column.name])
    return pb.ModelInfo(
        name=servable.version.model,
        version=servable.version.number,
        task=manifest.task or "",
        architecture=manifest.architecture or "",
        preprocessing=str(step.__struct_config__.tag) if step else "",
        labels=manifest.interface.labels,
        metrics=[pb.Metric(name=name, value=value) for name, value in manifest.metrics.items()],
        signatures=signatures,
        target=manifest.interface.target or "",
        columns=[column.name for column in columns],
        has_report=servable.version.has_report,
    )


def describe_role(info: pb.ModelInfo, routing: Routing, live: int | None) -> None:
    """Say which calls the version gets, or why it gets none."""
    trial = routing.trial
    if info.version == live:
        info.roles.append("live")
    if trial and info.version == trial.version:
        info.roles.append(f"canary {trial.percent:g}%" if trial.percent else "shadow")
    if not (info.reason or info.roles):
        is_newer = live is not None and info.version > live and routing.ceiling is not None
        waiting = f"it waits while {'the trial runs' if trial else 'an older one is pinned'}"
        info.reason = routing.passed_over.get(info.version, waiting if is_newer else "")
    info.roles.extend(f"label {name}" for name, it in routing.labels.items() if it == info.version)


def _describe_column(column: Column, info: pb.TensorInfo) -> None:
    if isinstance(column, NumberColumn):
        info.low, info.high = column.low, column.high
    else:
        (info.suggestions if column.open_ended else info.choices).extend(column.values)


def _describe(servable: Servable, runs: str, signature: Signature) -> pb.SignatureInfo:
    served = servable.manifest.signatures[runs]
    traits, copy, serving = served.traits, served.compiled, servable.copy(runs)
    compiling = traits.not_compiled or ""
    if copy:
        compiling = (
            f"{copy.litert_us:,g} µs against TensorFlow's {copy.tensorflow_us:,g}, "
            f"with a relative error of {copy.largest_error:.1g} on the check inputs"
        )
    return pb.SignatureInfo(
        inputs=encode_specs(signature.inputs),
        outputs=encode_specs(signature.outputs),
        engine=servable.engine(runs),
        speedup=serving.tensorflow_us / serving.litert_us if serving and serving.litert_us else 0,
        compiling=pb.Optimisation(on=bool(serving), reason=compiling),
        batching=pb.Optimisation(
            on=not traits.not_batched, reason=traits.not_batched or "its rows are independent"
        ),
        caching=pb.Optimisation(
            on=not traits.not_cached,
            reason=traits.not_cached or "the same input always gives the same answer",
        ),
    )
