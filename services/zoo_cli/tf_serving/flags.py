"""The command line of `tensorflow_model_server`, and the variables of its Docker image."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from zooserve import defaults
from zooserve.errors import InvalidInput


@dataclass(frozen=True)
class Flags:
    """The flags that have a meaning here, with their defaults."""

    port: int = defaults.GRPC_PORT
    grpc_socket_path: str = ""
    grpc_channel_arguments: str = ""
    rest_api_port: int = 0
    rest_api_timeout_in_ms: int = 30_000
    rest_api_enable_cors_support: bool = False
    model_name: str = "default"
    model_base_path: str = ""
    model_config_file: str = ""
    model_config_file_poll_wait_seconds: int = 0
    file_system_poll_wait_seconds: int = 1
    max_num_load_retries: int = 5
    load_retry_interval_micros: int = 60_000_000
    allow_version_labels_for_unavailable_models: bool = False
    saved_model_tags: str = "serve"
    enable_model_warmup: bool = True
    num_request_iterations_for_warmup: int = 1
    enable_batching: bool = False
    batching_parameters_file: str = ""
    monitoring_config_file: str = ""
    ssl_config_file: str = ""
    enable_signature_method_name_check: bool = False
    enable_serialization_as_tensor_content: bool = False
    tensorflow_session_parallelism: int = 0
    tensorflow_intra_op_parallelism: int = 0
    tensorflow_inter_op_parallelism: int = 0


_WITHOUT_EFFECT = {
    flag: reason
    for reason, flags in {
        "one event loop takes every call": "rest_api_num_threads grpc_max_threads",
        "versions load and unload side by side": "num_load_threads num_unload_threads",
        "batches are sized by measured cost": "enable_per_model_batching_parameters",
        "the health service is always on": "enable_grpc_healthcheck_service",
        "GPU memory is taken as it is needed": "per_process_gpu_memory_fraction",
        "zooserve compiles and checks a LiteRT copy of its own": "prefer_tflite_model",
        "TensorFlow runs with its default session": "platform_config_file "
        "tensorflow_session_config_file xla_cpu_compilation_enabled xla_gpu_compilation_enabled",
        "zooserve has no such feature": "flush_filesystem_caches enable_profiler",
    }.items()
    for flag in flags.split()
}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_KINDS: dict[str, Any] = {field.name: field.type for field in fields(Flags)}


def parse_flags(
    arguments: Sequence[str], environment: Mapping[str, str]
) -> tuple[Flags, list[str]]:
    """The flags, of which the last repeat wins, and a remark on each that will not be acted on."""
    given: dict[str, Any] = {}
    remarks = []
    for argument in arguments:
        name, equals, text = argument.removeprefix("--").partition("=")
        if not argument.startswith("--") or name not in _KINDS:
            remarks.append(_remark(argument.partition("=")[0], name))
        else:
            given[name] = _convert(name, text if equals else None)
    names_a_model = given.keys() & {"model_base_path", "model_config_file"}
    if environment.keys() & {"MODEL_NAME", "MODEL_BASE_PATH"} or not names_a_model:
        given = _docker_flags(environment) | given
    return Flags(**given), remarks


def describe_flags() -> str:
    lines = (f"  --{field.name}={str(field.default).lower()}" for field in fields(Flags))
    return "\b\nTensorFlow Serving's flags, with their defaults:\n" + "\n".join(lines)


def _docker_flags(environment: Mapping[str, str]) -> dict[str, Any]:
    """What the image's entry script puts before the container's arguments."""
    name = environment.get("MODEL_NAME", "model")
    base = environment.get("MODEL_BASE_PATH", "/models")
    return {
        "rest_api_port": defaults.HTTP_PORT,
        "model_name": name,
        "model_base_path": f"{base}/{name}",
    }


def _convert(name: str, text: str | None) -> Any:
    kind = _KINDS[name]
    if kind is bool and (text is None or text.lower() in _TRUTH):
        return text is None or _TRUTH[text.lower()]
    if kind is str and text is not None:
        return text
    if kind is int and text is not None and re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    example = {bool: "true", int: "NUMBER", str: "VALUE"}[kind]
    raise InvalidInput(f"cannot read the value of --{name}; write it as --{name}={example}")


def _remark(flag: str, name: str) -> str:
    if name in _WITHOUT_EFFECT:
        return f"{flag} has no effect: {_WITHOUT_EFFECT[name]}."
    close = "".join(f" Did you mean --{it}?" for it in difflib.get_close_matches(name, _KINDS, 1))
    return f"{flag} is not a known flag, and is ignored.{close}"
