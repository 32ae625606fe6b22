"""Turns TensorFlow Serving's flags and files into a gateway's settings."""

from dataclasses import dataclass, replace
from pathlib import Path

from zoo_cli.tf_serving.flags import Flags
from zoo_gateway.settings import GrpcSettings, RestSettings, Settings, Tls
from zoo_workers.reconciler import Timing
from zooserve.errors import InvalidInput
from zooserve.tfserving import messages
from zooserve.tfserving.text_files import read_text_proto

_PROMETHEUS_PATH = "/monitoring/prometheus/metrics"
_ROW_LIMITS = ("max_execution_batch_size", "max_batch_size")
_DEFAULT_BATCH_ROWS = 1000


@dataclass(frozen=True)
class Setup:
    """`environment` is for TensorFlow's processes, and `remarks` is for the user."""

    settings: Settings
    timing: Timing
    environment: dict[str, str]
    remarks: list[str]


def set_up(flags: Flags, base: Settings) -> Setup:
    remarks: list[str] = []
    models = replace(
        base.models,
        tags=tuple(tag for tag in flags.saved_model_tags.split(",") if tag),
        warmup_iterations=max(flags.num_request_iterations_for_warmup, 1)
        * flags.enable_model_warmup,
        check_method_names=flags.enable_signature_method_name_check,
        max_batch_rows=_batch_rows(flags, remarks),
    )
    rest = base.rest and _rest(flags, base.rest, remarks)
    settings = replace(base, grpc=_grpc(flags, base.grpc), rest=rest, models=models)
    timing = Timing(
        poll_seconds=max(flags.file_system_poll_wait_seconds, 0) or None,
        retries=flags.max_num_load_retries,
        retry_seconds=flags.load_retry_interval_micros / 1e6,
    )
    return Setup(settings, timing, _thread_counts(flags), remarks)


def _grpc(flags: Flags, base: GrpcSettings) -> GrpcSettings:
    if not flags.port and not flags.grpc_socket_path:
        raise InvalidInput("one of --port and --grpc_socket_path is needed")
    if not all(0 <= port <= 0xFFFF for port in (flags.port, flags.rest_api_port)):
        raise InvalidInput("a port is a number from 0 to 65535")
    if flags.ssl_config_file and base.tls:
        raise InvalidInput("give --ssl_config_file or --tls-cert, but not both")
    pairs = filter(None, flags.grpc_channel_arguments.split(","))
    return replace(
        base,
        port=flags.port or None,
        socket_path=flags.grpc_socket_path or None,
        tls=_tls(Path(flags.ssl_config_file)) if flags.ssl_config_file else base.tls,
        channel_arguments=dict(map(_channel_argument, pairs)),
        tensor_content=flags.enable_serialization_as_tensor_content,
    )


def _channel_argument(pair: str) -> tuple[str, str | int]:
    key, equals, value = pair.partition("=")
    if not equals:
        raise InvalidInput("write --grpc_channel_arguments as key=value,key=value")
    if not value.removeprefix("-").isdecimal():
        return key, value
    if abs(float(value)) >= 2**31:
        raise InvalidInput(f"--grpc_channel_arguments: {key} takes a 32-bit number")
    return key, int(value)


def _tls(path: Path) -> Tls:
    config = read_text_proto(path, messages.SslConfig())
    return Tls(
        key=config.server_key,
        certificate=config.server_cert,
        authority=config.custom_ca,
        verify_clients=config.client_verify,
    )


def _rest(flags: Flags, base: RestSettings, remarks: list[str]) -> RestSettings | None:
    metrics_path = None
    if flags.monitoring_config_file:
        config = read_text_proto(Path(flags.monitoring_config_file), messages.MonitoringConfig())
        if config.prometheus_config.enable:
            metrics_path = config.prometheus_config.path or _PROMETHEUS_PATH
    if flags.rest_api_port in (0, flags.port):
        if flags.rest_api_port or metrics_path:
            remarks.append("REST and metrics are off: they need a --rest_api_port of their own.")
        return None
    return replace(
        base,
        port=flags.rest_api_port,
        timeout_seconds=max(flags.rest_api_timeout_in_ms, 0) / 1000,
        cors=flags.rest_api_enable_cors_support,
        metrics_path=metrics_path,
    )


def _batch_rows(flags: Flags, remarks: list[str]) -> int | None:
    """Of the batching parameters, only the bound on a batch's size applies."""
    if not flags.batching_parameters_file:
        return _DEFAULT_BATCH_ROWS if flags.enable_batching else None
    if not flags.enable_batching:
        raise InvalidInput("--batching_parameters_file needs --enable_batching")
    given = read_text_proto(Path(flags.batching_parameters_file), messages.BatchingParameters())
    remarks += [
        f"The batching parameter {field.name} has no effect: calls are joined as they queue, "
        "with no timer and no padding."
        for field, _ in given.ListFields()
        if field.name not in _ROW_LIMITS
    ]
    limits = [getattr(given, name).value for name in _ROW_LIMITS if given.HasField(name)]
    rows: int = min(limits, default=_DEFAULT_BATCH_ROWS)
    if rows < 1:
        raise InvalidInput(f"{flags.batching_parameters_file}: a batch size must be at least 1")
    return rows


def _thread_counts(flags: Flags) -> dict[str, str]:
    both = flags.tensorflow_session_parallelism
    counts = {
        "TF_NUM_INTRAOP_THREADS": flags.tensorflow_intra_op_parallelism,
        "TF_NUM_INTEROP_THREADS": flags.tensorflow_inter_op_parallelism,
    }
    if both and all(counts.values()):
        raise InvalidInput(
            "give --tensorflow_session_parallelism, or the intra and inter op flags, but not all"
        )
    return {name: str(both or count) for name, count in counts.items() if both or count}
