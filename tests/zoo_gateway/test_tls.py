"""TLS and mutual TLS on both ports, and what is said of files that will not do."""

from types import SimpleNamespace

import httpx
import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from tests.support.calls import COLUMN, salary_zoo
from tests.support.servers import free_port, serve, zooserve
from zoo_cli.protection import load_tls
from zooserve import Client, Row, Tls
from zooserve.errors import InvalidInput, Unavailable

ROW = Row({COLUMN: 5})


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pem")
    ours, theirs = trustme.CA(), trustme.CA()
    contents = {"ca": ours.cert_pem.bytes(), "other_ca": theirs.cert_pem.bytes(), "junk": b"\xff?"}
    for name, authority in (("server", ours), ("client", ours), ("stranger", theirs)):
        issued = authority.issue_cert("127.0.0.1")
        contents[name] = issued.cert_chain_pems[0].bytes()
        contents[f"{name}_key"] = issued.private_key_pem.bytes()
    contents["locked_key"] = serialization.load_pem_private_key(
        contents["server_key"], None
    ).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"password"),
    )
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return SimpleNamespace(**{name: folder / name for name in contents})


def over_grpc(server, tls):
    with Client(server.address, tls=tls) as client:
        return client.predict("salary", ROW).version


def over_rest(server, tls):
    with httpx.Client(verify=tls.ssl_context(), trust_env=False) as client:
        return client.get(f"{server.url}/v1/models/salary").status_code


@pytest.mark.parametrize("mutual", [False, True])
def test_both_ports(tmp_path, pem, mutual):
    options = ["--tls-cert", pem.server, "--tls-key", pem.server_key]
    options += ["--tls-client-ca", pem.ca] * mutual
    known = Tls(authority=pem.ca, certificate=pem.client, key=pem.client_key)
    anonymous = Tls(authority=pem.ca)
    stranger = Tls(authority=pem.ca, certificate=pem.stranger, key=pem.stranger_key)
    with serve(salary_zoo(tmp_path, "salary"), "--edge", *options) as server:
        server.wait_until_ready()
        assert ("; mutual TLS" if mutual else "; TLS") in server.output
        welcome = known if mutual else anonymous
        assert (over_grpc(server, welcome), over_rest(server, welcome)) == (1, 200)
        with pytest.raises(Unavailable, match=r"TLS with .* failed"):
            over_grpc(server, Tls(authority=pem.other_ca))
        with pytest.raises(Unavailable, match="does it need TLS"):
            over_grpc(server, None)
        for tls in (anonymous, stranger) if mutual else ():
            with pytest.raises(Unavailable, match=r"TLS with|client certificate"):
                over_grpc(server, tls)
            with pytest.raises(httpx.TransportError):
                over_rest(server, tls)
        files = ("--tls-ca", pem.ca, "--tls-cert", pem.client, "--tls-key", pem.client_key)
        promoted = zooserve("promote", "salary", 1, "--address", server.address, *files)
        assert promoted.returncode == 0, promoted.stderr
        assert "Traceback" not in server.output


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        (("server", None, None), "needs both"),
        ((None, None, "ca"), "needs both"),
        (("junk", "server_key", None), "junk holds no certificate"),
        (("server_key", "server", None), "server_key holds no certificate"),
        (("server", "junk", None), "junk holds no private key"),
        (("server", "client_key", None), "client_key with .*server: key values mismatch"),
        (("server", "locked_key", None), "locked_key is encrypted"),
        (("server", "server_key", "junk"), "junk holds no certificate"),
    ],
)
def test_a_bad_file_is_named(pem, files, complaint):
    with pytest.raises(InvalidInput, match=complaint):
        load_tls(*(name and getattr(pem, name) for name in files))


def test_an_absent_server_is_not_blamed_on_tls(pem):
    for tls in (None, Tls(authority=pem.ca)):
        with (
            Client(f"127.0.0.1:{free_port()}", tls=tls) as client,
            pytest.raises(Unavailable, match=r"no server answers .* is `zooserve serve` running"),
        ):
            client.models()
