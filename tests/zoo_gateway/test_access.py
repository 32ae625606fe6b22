"""Keys, and the rules without them, over every method and route that a server has."""

import socket

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tests.support import calls
from tests.support.calls import COLUMN, MODELS, NATIVE, OIP, PREDICTION, STEERING, call
from tests.support.servers import serve, zooserve
from zoo_gateway.access import Access, Need
from zoo_gateway.settings import RestSettings, Settings
from zooserve import AsyncClient, Client, Row
from zooserve.errors import PermissionDenied, Unauthenticated

KEYS_FILE = """
[[keys]]
key = "secret-mine"
models = ["mine", "planned"]

[[keys]]
key = "secret-steers-mine"
role = "admin"
models = ["mine"]
"""
RELOAD = f"{MODELS}/HandleReloadConfigRequest"
SERVER_CALLS = [
    f"{OIP}/{name}" for name in ("ServerLive", "ServerReady", "ServerMetadata", "RepositoryIndex")
]
REFUSALS = ("UNAUTHENTICATED", "PERMISSION_DENIED")
ADMIN_ROUTES = ("/load", "/unload", ":promote", ":rollback", "/report")
ROW = Row({COLUMN: 5})


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keyed")
    (folder / "keys.toml").write_text(KEYS_FILE)
    zoo = calls.salary_zoo(folder / "zoo", "mine", "hidden")
    keys = ("--api-key", "secret-all", "--admin-key", "secret-admin")
    with serve(zoo, "--edge", "--log-calls", *keys, "--keys-file", folder / "keys.toml") as server:
        yield server.wait_until_ready()
        assert "every call needs a key" in server.output
        assert "secret" not in server.output and "Traceback" not in server.output


@pytest.fixture(scope="module")
def channel(server):
    with grpc.insecure_channel(server.address) as channel:
        yield channel


def ask(server, method, path, key=None):
    headers = {"authorization": f"Bearer {key}"} if key else {}
    return server.http.request(method, path, headers=headers)


def routes(server, model):
    """Every route in the server's own description, so that none can be forgotten here."""
    described = ask(server, "GET", "/openapi.json", "secret-all").json()["paths"]
    return [
        (method, path.format(model=model, version=1, choice=1, label="x"))
        for path, operations in described.items()
        for method in operations
        if path not in ("/healthz", "/readyz")
    ]


def every_call(model):
    others = {name: {} for name in (*SERVER_CALLS, RELOAD)}
    return calls.predict_calls(model) | calls.admin_calls(model) | others


def test_these_tests_know_every_method_that_is_served(channel):
    known = every_call("mine")
    for service in {calls.describe(method).containing_service for method in known}:
        for method in service.methods:
            name = f"{service.full_name}/{method.name}"
            assert name in known or call(channel, name, b"")[0] == "UNIMPLEMENTED"


@pytest.mark.parametrize("key", [None, "guess", "secret-al", "secret-all2"])
def test_nothing_but_health_answers_without_a_known_key(server, channel, key):
    for method, request in every_call("mine").items():
        assert call(channel, method, request, key)[0] == "UNAUTHENTICATED", method
    for method, path in [*routes(server, "mine"), ("GET", "/openapi.json")]:
        response = ask(server, method, path, key)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer"), path
    assert [ask(server, "GET", it, key).status_code for it in ("/healthz", "/readyz")] == [200, 200]
    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health.SERVING


def test_reflection_needs_a_key(channel):
    reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        next(reflect(iter([request])))
    metadata = [("authorization", "Bearer secret-mine")]
    assert NATIVE in str(next(reflect(iter([request]), metadata=metadata)))


@pytest.mark.parametrize("key", ["secret-mine", "secret-all", "secret-steers-mine", "secret-admin"])
def test_every_key_predicts_and_only_an_admin_steers(server, channel, key):
    is_admin = key in ("secret-steers-mine", "secret-admin")
    for method, request in calls.predict_calls("mine").items():
        # This model has no signature for examples.
        assert call(channel, method, request, key)[0] in ("OK", "INVALID_ARGUMENT"), method
    for method, request in calls.admin_calls("mine").items():
        assert (call(channel, method, request, key)[0] in REFUSALS) != is_admin, method
    for method, path in routes(server, "mine"):
        if "mine" in path:
            is_refused = ask(server, method, path, key).status_code in (401, 403)
            assert is_refused == (path.endswith(ADMIN_ROUTES) and not is_admin), path


@pytest.mark.parametrize("model", ["hidden", "absent"])
def test_a_model_outside_the_scope_is_refused_alike_whether_or_not_it_exists(
    server, channel, model
):
    refusal = f"this key is not for the model '{model}'"
    for method, request in (calls.predict_calls(model) | calls.admin_calls(model)).items():
        assert call(channel, method, request, "secret-steers-mine")[1] == refusal, method
    for method, path in routes(server, model):
        if model in path:
            response = ask(server, method, path, "secret-steers-mine")
            assert (response.status_code, response.json()) == (403, {"error": refusal}), path


def test_no_listing_or_complaint_names_a_model_outside_the_scope(server, channel):
    def everything_said(key):
        listings = {f"{NATIVE}/ListModels": {}, f"{OIP}/RepositoryIndex": {}}
        asked = [*listings.items(), *calls.predict_calls("planned").items()]
        over_rest = (ask(server, *route, key).text for route in routes(server, "planned"))
        return [*(call(channel, *it, key)[1] for it in asked), *over_rest]

    scoped, unscoped = everything_said("secret-mine"), everything_said("secret-all")
    assert not any("hidden" in text for text in scoped)
    assert sum("hidden" in text for text in unscoped) > 10
    assert "mine" in scoped[0] and "mine" in scoped[1]


def test_a_call_about_every_model_needs_a_key_for_every_model(server, channel):
    assert call(channel, RELOAD, {}, "secret-steers-mine")[0] == "PERMISSION_DENIED"
    assert call(channel, RELOAD, {}, "secret-admin")[0] == "FAILED_PRECONDITION"
    assert ask(server, "GET", "/metrics", "secret-mine").status_code == 403
    assert "secret" not in ask(server, "GET", "/metrics", "secret-all").raise_for_status().text


def test_a_second_task_cannot_name_another_model(channel):
    method = f"{PREDICTION}/MultiInference"
    request = calls.predict_calls("mine")[method]
    request["tasks"] += calls.predict_calls("hidden")[method]["tasks"]
    assert "all for the same model" in call(channel, method, request, "secret-mine")[1]


def test_each_request_of_a_stream_is_checked(channel):
    method = f"{NATIVE}/PredictStream"
    requests = [calls.encode(method, calls.predict_calls(it)[method]) for it in ("mine", "hidden")]
    stream = channel.stream_stream(f"/{method}", None, calls.pb.PredictResponse.FromString)
    answers = stream(iter(requests * 2), metadata=[("authorization", "Bearer secret-mine")])
    assert [answer.error.status for answer in answers] == ["", "PERMISSION_DENIED"] * 2


@pytest.mark.parametrize("name", ["..", "../zoo/hidden", "mine/../hidden", "/tmp", "a\0b"])
def test_a_model_name_is_never_a_path(channel, name):
    for method in (f"{STEERING}/Promote", f"{STEERING}/RollBack"):
        status, _ = call(channel, method, calls.admin_calls(name)[method], "secret-admin")
        assert status in ("INVALID_ARGUMENT", "NOT_FOUND")


def test_the_client_sends_its_key_on_every_call(server):
    with Client(server.address, key="secret-mine") as client:
        assert client.predict("mine", ROW).result == next(client.stream("mine", [ROW])).result
        assert [info.name for info in client.models()] == ["mine"]
    with Client(server.address) as client, pytest.raises(Unauthenticated):
        list(client.stream("mine", [ROW]))


async def test_so_does_the_asyncio_client(server):
    async with AsyncClient(server.address, key="secret-mine") as client:
        [streamed] = [reply async for reply in client.stream("mine", [ROW])]
        assert (await client.predict("mine", ROW)).result == streamed.result
    async with AsyncClient(server.address) as client:
        with pytest.raises(Unauthenticated):
            await anext(client.stream("mine", [ROW] * 100))


def test_the_commands_take_keys(server):
    at = ("--address", server.address)
    listed = zooserve("models", *at, env={"ZOOSERVE_API_KEY": "secret-mine"})
    assert "mine" in listed.stdout and "hidden" not in listed.stdout
    refused = zooserve("promote", "hidden", 1, *at, "--admin-key", "secret-steers-mine")
    assert refused.stderr == "Error: this key is not for the model 'hidden'\n"


def allows(admit, *arguments):
    try:
        admit(*arguments)
    except PermissionDenied:
        return False
    return True


@pytest.mark.parametrize(
    ("host", "key", "peer", "authorization", "allowed"),
    [
        ("127.0.0.1", None, "ipv4:127.0.0.1:1", "", True),
        ("::1", None, "ipv6:%5B::1%5D:1", "", True),
        ("localhost", None, "ipv4:127.0.0.1:1", "", True),
        ("0.0.0.0", None, "unix:", "", True),
        ("0.0.0.0", None, "ipv4:192.0.2.1:1", "", False),
        ("0.0.0.0", None, "ipv4:127.0.0.1:1", "Bearer ", False),
        ("example.test", None, "ipv4:127.0.0.1:1", "", False),
        ("0.0.0.0", "key", "ipv4:192.0.2.1:1", "Bearer key", True),
        ("0.0.0.0", "key", "ipv4:192.0.2.1:1", "bearer key", True),
        ("0.0.0.0", "key", "ipv4:192.0.2.1:1", "Bearer kéy", False),
        ("0.0.0.0", "key", "ipv4:192.0.2.1:1", "Basic key", False),
        ("127.0.0.1", "key", "ipv4:127.0.0.1:1", "", False),
        ("127.0.0.1", "key", "unix:", "", False),
    ],
)
def test_who_may_make_an_admin_call(host, key, peer, authorization, allowed):
    access = Access(Settings(host=host, admin_key=key))
    assert allows(access.admit_rpc, Need.ADMIN, authorization.encode(), lambda: peer) == allowed
    assert not access.guards(Need.PREDICT)


@pytest.mark.parametrize(
    ("host", "origin", "settings", "predicts", "steers"),
    [
        ("127.0.0.1:8501", None, {}, True, True),
        ("[::1]:8501", "http://[::1]:8501", {}, True, True),
        ("LocalHost.", "http://localhost:3000", {}, True, True),
        (None, None, {}, True, True),
        (f"{socket.gethostname()}.:8501", None, {}, True, socket.gethostname() == "localhost"),
        ("192.0.2.1:8501", None, {}, True, False),
        ("rebound.test:8501", None, {}, False, False),
        ("localhost.rebound.test", None, {}, False, False),
        ("127.0.0.1.rebound.test", None, {"cors": True}, False, False),
        ("[", None, {}, False, False),
        ("127.0.0.1", "https://elsewhere.test", {}, False, False),
        ("127.0.0.1", "http://192.0.2.1", {}, False, False),
        ("127.0.0.1", "null", {}, False, False),
        ("127.0.0.1", "https://elsewhere.test", {"cors": True}, True, False),
        ("proxy.test", "https://proxy.test", {"allowed_hosts": ("Proxy.test",)}, True, False),
    ],
)
def test_without_keys_no_web_page_elsewhere_gets_in(host, origin, settings, predicts, steers):
    named = ((b"host", host), (b"origin", origin))
    headers = {name: value.encode() for name, value in named if value}
    local, exposed = (
        Access(Settings(host=bound, rest=RestSettings(**settings))).admit_http
        for bound in ("127.0.0.1", "0.0.0.0")
    )
    assert allows(local, Need.PREDICT, headers, "m") == predicts
    assert allows(local, Need.ADMIN, headers, "m") == steers
    assert allows(local, Need.NOTHING, headers, "")
    assert allows(exposed, Need.PREDICT, headers, "m")
    assert not allows(exposed, Need.ADMIN, headers, "m")
