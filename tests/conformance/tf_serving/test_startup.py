"""Starting, listening, and the flags and files that shape a running server."""

import json
import socket

import grpc
import numpy as np
import pytest
import tensorflow as tf
import trustme

from tests.support.conformance_models import WARMUP_COUNT, stalling_path, tagged
from tests.support.servers import free_port, zooserve
from tests.support.stand_in import answer, model_config, place, standing_in, start
from tests.support.tf_client import TfClient, assert_same, refused, sample

PREDICT = "/v1/models/assorted:predict"


def failure(*flags):
    """What a server says as it gives up."""
    with start(*flags) as server:
        assert server.process.wait() == 255
        assert "Traceback" not in server.output
        return server.output


def test_docker_variables_and_remarks(base):
    docker = {"MODEL_BASE_PATH": str(base.parent), "MODEL_NAME": "model"}
    with standing_in("--grpc_max_threads=4", "--modle_name=x", env=docker) as (server, client):
        assert answer(client, "model") == (1, 2)
        assert "--grpc_max_threads has no effect" in server.output
        assert "--modle_name is not a known flag" in server.output
        assert "Did you mean --model_name?" in server.output
        assert "without Ray" in server.output
        for path in ("/metrics", "/monitoring/prometheus/metrics"):
            assert server.http.get(path).status_code == 404
        assert "access-control-allow-origin" not in server.http.get("/v1/models/model").headers


def test_version_and_help():
    assert "version" in zooserve("tf-serving", "--version").stdout
    assert "--model_base_path" in zooserve("tf-serving", "--help").stdout


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--port=x", "--port"),
        ("--model_base_path=relative", "absolute"),
        ("--model_config_file=/no/such/file", "/no/such/file"),
        ("--monitoring_config_file=/no/such/file", "/no/such/file"),
    ],
)
def test_a_bad_value_exits_255(flag, words):
    assert words in failure(flag)


def test_a_model_that_will_not_load_exits_255_after_its_retries(tmp_path):
    (tmp_path / "1").mkdir()
    retries = ("--max_num_load_retries=2", "--load_retry_interval_micros=1000")
    output = failure(f"--model_base_path={tmp_path}", *retries)
    assert output.count("default:1 will not serve") == 3


@pytest.mark.slow
def test_tags_choose_the_graph_and_a_sole_signature_must_be_named(tmp_path):
    tagged(tmp_path / "1", ("serve", "edge"))
    assert "edge" in failure(f"--model_base_path={tmp_path}", "--max_num_load_retries=0")
    flags = (f"--model_base_path={tmp_path}", "--saved_model_tags=edge,serve")
    with standing_in(*flags) as (_, client):
        assert answer(client, signature="only") == (1, 2)
        with refused("FAILED_PRECONDITION", "serving_default"):
            answer(client)


def test_a_port_in_use_exits_255(base):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = f"--port={taken.getsockname()[1]}"
        assert "in use" in failure(f"--model_base_path={base}", port)


def test_ports_open_only_when_every_model_is_available(base, built, write):
    late, ports = base.with_name("late"), (free_port(), free_port())
    config = write("models.config", model_config(("early", base), ("late", late)))
    flags = (f"--port={ports[0]}", f"--rest_api_port={ports[1]}", f"--model_config_file={config}")
    with start(*flags) as server:
        server.wait_for(f"Waiting for a working version in {late}")
        for port in ports:
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.1", port))
        place(built / "triple", late / "1")
        with TfClient(server.wait_until_ready().address) as client:
            assert (answer(client, "early"), answer(client, "late")) == ((1, 2), (1, 3))
        assert server.stop() == 0


def test_the_message_limit_can_be_moved(base):
    with standing_in(f"--model_base_path={base}", "--max-message-mb=1") as (server, client):
        with refused("RESOURCE_EXHAUSTED"):
            client.predict("default", {"x": np.ones((1 << 18, 2), "float32")})
        with refused("INVALID_ARGUMENT", "limit"):
            client.predict("default", {"x": tf.make_tensor_proto(1.0, shape=(1 << 18, 2))})
        response = server.http.post("/v1/models/default:predict", content=bytes(2 << 20))
        assert response.status_code == 413


def test_a_unix_socket_alone(base, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "grpc"
    flags = ("--port=0", "--rest_api_port=0", f"--grpc_socket_path={path}")
    with standing_in(f"--model_base_path={base}", *flags) as (server, client):
        assert (server.address, server.url, answer(client)) == (f"unix:{path}", "", (1, 2))


@pytest.mark.parametrize("mutual", [False, True])
def test_tls(base, write, mutual):
    authority = trustme.CA()
    trusted, issued = authority.cert_pem.bytes(), authority.issue_cert("127.0.0.1")

    def pair(leaf):
        return leaf.private_key_pem.bytes(), leaf.cert_chain_pems[0].bytes()

    def connect(server, leaf=None):
        credentials = grpc.ssl_channel_credentials(trusted, *(pair(leaf) if leaf else ()))
        with TfClient(server.address, credentials) as client:
            return answer(client)

    fields = zip(("server_key", "server_cert", "custom_ca"), (*pair(issued), trusted), strict=True)
    text = "".join(f"{name}: {json.dumps(pem.decode())}\n" for name, pem in fields)
    file = write("ssl", f"{text}client_verify: {mutual}")
    with standing_in(f"--model_base_path={base}", f"--ssl_config_file={file}") as (server, plain):
        assert connect(server, authority.issue_cert("client") if mutual else None) == (1, 2)
        assert server.http.get("/v1/models/default").status_code == 200
        with refused("UNAVAILABLE"):
            answer(plain)
        for stranger in (None, trustme.CA().issue_cert("client")) if mutual else ():
            with refused("UNAVAILABLE"):
                connect(server, stranger)


def test_an_unusable_key_exits_255(base, write):
    file = write("ssl", 'server_key: "a" server_cert: "b"')
    assert "certificate" in failure(f"--model_base_path={base}", f"--ssl_config_file={file}")


class TestWithEverySwitchOn:
    @pytest.fixture(scope="class")
    @staticmethod
    def running(built, tmp_path_factory):
        folder = tmp_path_factory.mktemp("switches")
        place(built / "assorted", folder / "assorted/1")
        (folder / "monitoring").write_text('prometheus_config { enable: true path: "/numbers" }')
        (folder / "batching").write_text("max_batch_size { value: 4 }")
        with standing_in(
            "--model_name=assorted",
            f"--model_base_path={folder / 'assorted'}",
            f"--monitoring_config_file={folder / 'monitoring'}",
            "--enable_batching",
            f"--batching_parameters_file={folder / 'batching'}",
            "--enable_serialization_as_tensor_content",
            "--enable_signature_method_name_check",
            "--num_request_iterations_for_warmup=3",
            "--rest_api_enable_cors_support",
            "--rest_api_timeout_in_ms=2000",
            "--grpc_channel_arguments=grpc.max_receive_message_length=10000,grpc.other=text",
        ) as pair:
            yield pair

    def test_warm_up_ran_each_record_as_often_as_asked(self, running):
        assert running[1].y("count") == 3 * WARMUP_COUNT

    def test_replies_are_in_tensor_content(self, running):
        def echo(x, dtype):
            return running[1].respond("assorted", {"x": x}, dtype).outputs["y"]

        reply = echo(sample("int16"), "int16")
        assert reply.tensor_content and not reply.int_val
        assert_same(tf.make_ndarray(reply), sample("int16"))
        assert echo(["a", "bc"], "string").tensor_content == b"\x01\x02abc"

    def test_method_names_are_checked(self, running):
        with refused("INTERNAL", "method_name"):
            running[1].y("odd_method", 1.0)
        with refused("INVALID_ARGUMENT", "method_name"):
            running[1].on_examples("regress", "assorted", "flat_values")

    def test_a_request_above_the_batch_size_is_divided(self, running):
        x = np.arange(22.0).reshape(11, 2)
        assert_same(running[1].y("double", x), x * 2)
        assert_same(running[1].y("mixing", x), x - x.mean(axis=0))

    def test_channel_arguments(self, running):
        with refused("RESOURCE_EXHAUSTED"):
            running[1].y("float32", np.ones(3000, "float32"))

    def test_metrics_are_at_the_path_given(self, running):
        running[1].y("constant")
        counted = ':tensorflow:serving:request_count{model_name="assorted",status="OK"}'
        assert counted in running[0].http.get("/numbers").text

    def test_cors(self, running):
        http = running[0].http
        for response in (
            http.options(PREDICT, headers={"Origin": "https://example.test"}),
            http.get("/v1/models/assorted"),
        ):
            names = ("origin", "methods", "headers")
            allowed = [response.headers[f"access-control-allow-{name}"] for name in names]
            assert (response.status_code, allowed) == (200, ["*", "POST, GET", "Content-Type"])
        assert http.options(PREDICT).status_code == 400
        assert http.options(PREDICT, headers={"Origin": "ftp://example.test"}).status_code == 400

    def test_the_rest_timeout(self, running, tmp_path):
        with stalling_path(tmp_path) as path:
            body = {"signature_name": "write_file", "inputs": path}
            assert running[0].http.post(PREDICT, json=body).status_code == 504
