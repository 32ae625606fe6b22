"""What flags, variables and files come to, short of starting a server."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_cli.tf_serving.flags import Flags, parse_flags
from zoo_cli.tf_serving.setup import set_up
from zoo_gateway.settings import Settings
from zooserve.errors import InvalidInput

MODEL = "--model_base_path=/m"


def setup_of(*arguments):
    return set_up(parse_flags([MODEL, *arguments], {})[0], Settings())


def test_the_defaults_are_tensorflow_servings():
    flags, remarks = parse_flags([MODEL], {})
    setup = setup_of()
    assert (flags.model_name, remarks, setup.remarks, setup.environment) == ("default", [], [], {})
    assert (setup.settings.grpc.port, setup.settings.rest) == (8500, None)
    timing = setup.timing
    assert (timing.poll_seconds, timing.retries, timing.retry_seconds) == (1, 5, 60)
    rest = setup_of("--rest_api_port=1").settings.rest
    assert (rest.timeout_seconds, rest.cors, rest.metrics_path) == (30, False, None)


@pytest.mark.parametrize(
    ("suffix", "value"),
    [("", True), ("=true", True), ("=1", True), ("=false", False), ("=0", False)],
)
def test_booleans(suffix, value):
    assert parse_flags([f"--enable_batching{suffix}"], {})[0].enable_batching is value


def test_the_last_repeat_wins():
    assert parse_flags(["--port=1", "--port=2"], {})[0].port == 2


def test_docker_variables_come_before_the_arguments():
    def read(*arguments, **environment):
        flags, _ = parse_flags(arguments, environment)
        return flags.model_name, flags.model_base_path, flags.port, flags.rest_api_port

    assert read() == ("model", "/models/model", 8500, 8501)
    assert read(MODEL_NAME="a", MODEL_BASE_PATH="/b") == ("a", "/b/a", 8500, 8501)
    assert read(MODEL, "--rest_api_port=9", MODEL_NAME="a") == ("a", "/m", 8500, 9)


@pytest.mark.parametrize(
    "flag",
    [
        *("rest_api_num_threads", "grpc_max_threads", "num_load_threads", "num_unload_threads"),
        *("enable_per_model_batching_parameters", "per_process_gpu_memory_fraction"),
        *("enable_grpc_healthcheck_service", "platform_config_file", "prefer_tflite_model"),
        *("tensorflow_session_config_file", "flush_filesystem_caches", "enable_profiler"),
        *("xla_cpu_compilation_enabled", "xla_gpu_compilation_enabled"),
    ],
)
def test_a_flag_with_no_meaning_here_is_reported(flag):
    [remark] = parse_flags([f"--{flag}=1"], {})[1]
    assert remark.startswith(f"--{flag} has no effect: ")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--port=x"],
        ["--port", "1"],
        ["--port=70000"],
        ["--port=0"],
        ["--port=" + "9" * 5000],
        ["--load_retry_interval_micros=" + "9" * 400],
        ["--enable_batching=perhaps"],
        ["--grpc_channel_arguments=a"],
        ["--grpc_channel_arguments=a=99999999999"],
        ["--batching_parameters_file=/b"],
        [f"--tensorflow_{it}_parallelism=1" for it in ("session", "intra_op", "inter_op")],
    ],
)
def test_bad_values(arguments):
    with pytest.raises(InvalidInput):
        setup_of(*arguments)


@given(st.sampled_from(sorted(it for it in vars(Flags()) if "file" not in it)), st.text())
def test_any_value_is_taken_or_refused_in_words(flag, text):
    try:
        assert setup_of(f"--{flag}={text}").settings.grpc
    except InvalidInput as error:
        assert "port" in str(error) or flag in str(error)


def test_polling_can_be_turned_off():
    assert setup_of("--file_system_poll_wait_seconds=0").timing.poll_seconds is None


def test_rest_is_skipped_on_the_grpc_port():
    setup = setup_of("--rest_api_port=8500")
    assert setup.settings.rest is None and "--rest_api_port" in setup.remarks[0]


def test_thread_counts_reach_tensorflow():
    intra, inter = "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"
    assert setup_of("--tensorflow_session_parallelism=3").environment == {intra: "3", inter: "3"}
    assert setup_of("--tensorflow_inter_op_parallelism=2").environment == {inter: "2"}


def test_every_batching_parameter_is_used_or_reported(write):
    idle = {
        "batch_timeout_micros": "{ value: 5 }",
        "max_enqueued_batches": "{ value: 5 }",
        "num_batch_threads": "{ value: 5 }",
        "thread_pool_name": '{ value: "pool" }',
        "allowed_batch_sizes": "8 allowed_batch_sizes: 16",
        "pad_variable_length_inputs": "true",
        "enable_large_batch_splitting": "{ value: true }",
    }
    sizes = "max_batch_size { value: 128 } max_execution_batch_size { value: 16 } "
    file = write("batching", sizes + " ".join(f"{name}: {it}" for name, it in idle.items()))
    setup = setup_of("--enable_batching", f"--batching_parameters_file={file}")
    assert setup.settings.models.max_batch_rows == 16
    assert all(name in remark for name, remark in zip(idle, setup.remarks, strict=True))


@pytest.mark.parametrize(
    ("text", "path"),
    [("enable: true", "/monitoring/prometheus/metrics"), ('path: "/m"', None)],
)
def test_monitoring_is_off_until_enabled(write, text, path):
    file = write("monitoring", f"prometheus_config {{ {text} }}")
    setup = setup_of("--rest_api_port=1", f"--monitoring_config_file={file}")
    assert setup.settings.rest.metrics_path == path


@pytest.mark.parametrize(
    "text",
    [
        'server_key: "SECRET',
        'server_key: "-----BEGIN\nSECRET"',
        "server_key: SECRET",
        'client_verify: "SECRET"',
        "-----BEGIN PRIVATE KEY-----\nSECRET\n",
    ],
)
def test_a_bad_ssl_file_is_placed_but_never_quoted(write, text):
    with pytest.raises(InvalidInput, match=r"ssl, line \d") as caught:
        setup_of(f"--ssl_config_file={write('ssl', text)}")
    assert "SECRET" not in str(caught.value)
