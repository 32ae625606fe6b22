"""How a client's channel finds servers, and what it says when a call fails."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import psutil
import pytest

from tests.support.calls import COLUMN, NATIVE, salary_zoo
from tests.support.servers import eventually, serve
from zooserve import Client, Row, Tls
from zooserve.connection import Connection
from zooserve.errors import InvalidInput, Unavailable
from zooserve.v1 import inference_pb2 as pb


@contextmanager
def listing(handle):
    """A server whose `ListModels` is `handle`. Yields its address."""
    server = grpc.server(ThreadPoolExecutor(1))
    method = grpc.unary_unary_rpc_method_handler(handle)
    server.add_registered_method_handlers(NATIVE, {"ListModels": method})
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None)


def test_calls_spread_over_every_address():
    def named(name):
        return lambda *_: pb.ListModelsResponse(models=[{"name": name}]).SerializeToString()

    with listing(named("a")) as a, listing(named("b")) as b, Client(f"ipv4:{a},{b}") as client:
        assert eventually(lambda: {client.models()[0].name for _ in range(2)} == {"a", "b"})


def test_an_overloaded_server_is_not_called_absent():
    def refuse(_, context):
        context.abort(grpc.StatusCode.UNAVAILABLE, "the queue is full")

    with (
        listing(refuse) as address,
        Client(address) as client,
        pytest.raises(Unavailable, match=r"^the queue is full$"),
    ):
        client.models()


def test_an_old_connection_is_replaced_without_failing_a_call(tmp_path):
    with serve(salary_zoo(tmp_path, "salary"), "--edge", "--max-connection-age", 1) as server:
        port = int(server.wait_until_ready().address.rpartition(":")[2])
        process, peers = psutil.Process(server.process.pid), set()

        def has_reconnected():
            client.predict("salary", Row({COLUMN: 5}))
            peers.update(it.raddr for it in process.net_connections() if it.laddr.port == port)
            return len(peers - {()}) > 1

        with server.client() as client:
            assert eventually(has_reconnected)


def test_a_key_is_never_shown():
    assert "SECRET" not in repr(Connection(key="SECRET"))
    with pytest.raises(InvalidInput, match="line break") as caught:
        Connection(key="SECRET\n")
    assert "SECRET" not in str(caught.value)


def test_bad_tls_files_are_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"cannot read .*absent"):
        Client(tls=Tls(authority=tmp_path / "absent"))
    with pytest.raises(InvalidInput, match="together"):
        Tls(certificate="me.pem")
