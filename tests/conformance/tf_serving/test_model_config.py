"""`models.config`: policies, labels, polling and the reload call."""

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.servers import eventually
from tests.support.stand_in import answer, label, model_config, place, standing_in, wait_for_states
from tests.support.tf_client import refused

ALL = "model_version_policy { all {} }"


@pytest.fixture
def three(base, built):
    """Versions 1 and 3 double, and 2 triples."""
    place(built / "triple", base / "2")
    place(built / "double", base / "3")
    return base


def test_policies_and_labels_from_the_very_start(three, write):
    old_style = f'config {{ name: "old" base_path: "file://{three}" model_type: TENSORFLOW }} }}'
    text = model_config(
        ("all", three, ALL, label("stable", 1), label("can ary", 2), "logging_config {}"),
        ("two", three, "model_version_policy { latest { num_versions: 2 } }", label("gone", 1)),
        ("some", three, "model_version_policy { specific { versions: 2 versions: 9 } }"),
    )
    config = write("models.config", "\ufeff# Saved on Windows\r\n" + text[:-1] + old_style)
    flags = (f"--model_config_file={config}", "--model_name=ignored", "--model_base_path=ignored")
    with standing_in(*flags) as (server, client):
        for model, numbers in {"all": [3, 2, 1], "two": [3, 2], "some": [2], "old": [3]}.items():
            assert client.states(model) == [(number, "AVAILABLE") for number in numbers]
        assert answer(client, "all") == (3, 2)
        assert answer(client, "all", label="stable") == answer(client, "all", version=1) == (1, 2)
        assert client.metadata("all", label="can ary").model_spec.version.value == 2
        reply = server.http.post(
            "/v1/models/all/labels/can%20ary:predict", json={"inputs": [[1, 1]]}
        )
        assert reply.json() == {"outputs": [[3, 3]]}
        with refused("NOT_FOUND", "Specific(two, 1)"):
            answer(client, "two", label="gone")
        assert "logging_config of all has no effect" in server.output


def test_the_file_is_polled_and_a_bad_one_changes_nothing(three, write):
    config = write("models.config", model_config(("default", three)))
    flags = (f"--model_config_file={config}", "--model_config_file_poll_wait_seconds=1")
    with standing_in(*flags) as (server, client):
        write("models.config", "model_config_list { confg {} }")
        server.wait_for(r"models.config, line 1: .*confg")
        assert answer(client) == (3, 2)
        write("models.config", model_config(("default", three, ALL)))
        wait_for_states(client, (3, "AVAILABLE"), (2, "AVAILABLE"), (1, "AVAILABLE"))


def test_a_reload_replaces_the_whole_list(three):
    with standing_in(f"--model_base_path={three}") as (_, client):
        assert client.reload(model_config(("new", three, ALL))).status.error_code == 0
        assert answer(client, "new", version=2) == (2, 3)
        with refused("NOT_FOUND"):
            answer(client)
        wait_for_states(client, (3, "END"))
        for number in (1, 2):
            client.reload(model_config(("new", three, ALL, label("stable", number))))
            assert answer(client, "new", label="stable")[0] == number


def test_a_model_can_be_dropped_and_named_again_at_once(base):
    with standing_in(f"--model_base_path={base}") as (_, client):
        for _ in range(3):
            client.reload(model_config())
            client.reload(model_config(("default", base)))
            assert answer(client) == (1, 2)


def test_a_server_with_no_model_is_live_but_not_ready(base):
    with standing_in(f"--model_base_path={base}") as (server, client):
        client.reload(model_config())
        paths = ("/healthz", "/readyz", "/v2/health/live", "/v2/health/ready")
        assert [server.http.get(path).status_code for path in paths] == [200, 503, 200, 400]
        health = health_pb2_grpc.HealthStub(client.channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.NOT_SERVING


def test_a_bad_reload_changes_nothing(base):
    entry = f'model_config_list {{ config {{ name: "m" base_path: "{base}" %s }} }}'
    refusals = {
        "": "INVALID_ARGUMENT",
        "custom_model_config {}": "INVALID_ARGUMENT",
        model_config(("m", base), ("m", base)): "INVALID_ARGUMENT",
        model_config(("m", "relative")): "INVALID_ARGUMENT",
        model_config(("m", base, "model_type: TENSORFLOW")): "INVALID_ARGUMENT",
        entry % "": "INVALID_ARGUMENT",
        entry % 'model_platform: "other"': "INVALID_ARGUMENT",
        model_config(("m", "s3://bucket/m")): "UNIMPLEMENTED",
        model_config(("default", base, label("next", 2))): "FAILED_PRECONDITION",
    }
    with standing_in(f"--model_base_path={base}") as (_, client):
        for config, code in refusals.items():
            with refused(code):
                client.reload(config)
            assert answer(client) == (1, 2)


def test_a_new_model_that_fails_harms_no_other(base):
    (base.parent / "broken/1").mkdir(parents=True)
    with standing_in(f"--model_base_path={base}") as (_, client):
        for name, cause in (("broken", "saved_model.pb"), ("absent", "holds no version")):
            with refused("UNKNOWN", cause):
                client.reload(model_config(("default", base), (name, base.parent / name)))
        assert answer(client) == (1, 2)


def test_a_reload_cannot_leave_the_roots(base, built, tmp_path):
    models, outside, extra = base.parent, tmp_path / "models-outside", tmp_path / "extra"
    for folder in (outside, extra / "m", models / "sibling", models / "linked-file"):
        place(built / "triple", folder / "1")
    (models / "link").symlink_to(outside)
    (models / "linked-version").mkdir()
    (models / "linked-version/1").symlink_to(outside / "1")
    (models / "linked-file/1/saved_model.pb").unlink()
    (models / "linked-file/1/saved_model.pb").symlink_to(outside / "1/saved_model.pb")
    with standing_in(f"--model_base_path={base}", f"--model-root={extra}") as (server, client):
        for path in (outside, f"{base}/../../models-outside", models / "link", "/", "/absent"):
            with refused("PERMISSION_DENIED", "--model-root"):
                client.reload(model_config(("other", path)))
            assert answer(client) == (1, 2)
        for name in ("linked-version", "linked-file"):
            with refused("UNKNOWN", "did not become available"):
                client.reload(model_config((name, models / name)))
            server.wait_for(f"{name}.* leads outside")
        client.reload(model_config(("a", models / "sibling"), ("b", extra / "m")))
        assert answer(client, "a") == answer(client, "b") == (1, 3)


def test_a_new_label_may_wait_for_its_version_but_an_old_one_may_not_move_there(base, built):
    def config(**labels):
        return model_config(("default", base, ALL, *(label(*it) for it in labels.items())))

    flags = (f"--model_base_path={base}", "--allow_version_labels_for_unavailable_models")
    with standing_in(*flags) as (_, client):
        client.reload(config(stable=1, next=2))
        with refused("FAILED_PRECONDITION"):
            client.reload(config(stable=2, next=2))
        place(built / "triple", base / "2")
        eventually(lambda: (2, "AVAILABLE") in client.states("default"))
        assert answer(client, label="next") == (2, 3)


def test_with_an_admin_key_a_reload_needs_it(base):
    config = model_config(("new", base))
    key = {"ZOOSERVE_ADMIN_KEY": "open-sesame"}
    with standing_in(f"--model_base_path={base}", env=key) as (server, client):
        for metadata in ((), [("authorization", "Bearer guess")]):
            with refused("PERMISSION_DENIED"):
                client.reload(config, metadata)
        assert answer(client) == (1, 2)
        client.reload(config, [("authorization", "Bearer open-sesame")])
        assert answer(client, "new") == (1, 2)
        assert "open-sesame" not in server.output
