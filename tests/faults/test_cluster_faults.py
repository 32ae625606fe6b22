"""Ray itself fails: a node, the controller, or all of it."""

import shutil
from contextlib import closing

import pytest

from tests.support.faults import CRASH, HANG, MODEL, ask, processes_named, under_load
from tests.support.servers import eventually, free_port, running, serve, zooserve
from tests.support.stand_in import start
from zoo_workers.cluster.launcher import Confinement, LocalRay
from zooserve.errors import InvalidInput, Unavailable

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("confined_ray")]


def processes_of(cluster, word):
    home = cluster.driver_settings["RAY_TMPDIR"]
    return [it for it in processes_named(word) if it.environ().get("RAY_TMPDIR") == home]


def test_service_outlasts_a_node_and_the_controller_but_not_the_cluster(fragile_zoo, tmp_path):
    zoo = shutil.copytree(fragile_zoo, tmp_path / "zoo")
    assert zooserve("scale", MODEL, "--min", 2, "--zoo", zoo).returncode == 0
    with closing(LocalRay()) as cluster:
        options = ("--ray-address", cluster.address(), "--no-cache")
        [head] = processes_of(cluster, "raylet/raylet")
        cluster.add_node()
        [worker] = set(processes_of(cluster, "raylet/raylet")) - {head}
        with serve(zoo, *options, env=cluster.driver_settings) as server:
            with under_load(server.wait_until_ready()) as more_answers:
                eventually(lambda: processes_named("ray::ServeReplica", worker.pid), "a replica")
                eventually(lambda: processes_named("ray::ServeReplica", head.pid), "a replica")
                for process in (worker, *worker.children(recursive=True)):
                    process.kill()
                more_answers()
                [controller] = processes_named("ray::ServeController", head.pid)
                controller.kill()
                more_answers()
                eventually(lambda: processes_named("ray::ServeController", head.pid), "its return")
            with server.client() as client:
                cluster.close()
                with pytest.raises(Unavailable, match="Ray is gone"):
                    ask(client, 1)
            assert server.process.wait() == 1
            assert server.output.splitlines()[-1].startswith("Error: Ray is gone")


def test_tf_serving_on_a_cluster_survives_deadly_inputs(fragile_zoo):
    model = (f"--model_name={MODEL}", f"--model_base_path={fragile_zoo / MODEL}")
    with closing(LocalRay()) as cluster:
        options = ("--ray-address", cluster.address(), "--engine-timeout", 4)
        with (
            start(*model, *options, env=cluster.driver_settings) as server,
            under_load(server.wait_until_ready()),
            server.client() as client,
        ):
            for poison in (CRASH, HANG):
                with pytest.raises(InvalidInput, match="repeatedly"):
                    ask(client, poison)


def test_losing_its_own_head_it_is_not_ready_then_fails_and_leaves_nothing(fragile_zoo):
    with serve(fragile_zoo, "--no-cache", "--drain-delay", 3) as server:
        family = server.wait_until_ready().descendants()
        [head] = [it for it in running(family) if it.name() == "gcs_server"]
        head.kill()
        eventually(lambda: server.http.get("/readyz").status_code == 503)
        with server.client() as client, pytest.raises(Unavailable, match="Ray is gone"):
            ask(client, 1)
        assert server.process.wait() == 1
        eventually(lambda: not running(family), "its processes to end")
        assert "Traceback" not in server.output


@pytest.mark.parametrize("port", ["closed", "missing"])
def test_a_wrong_address_is_one_clear_line(tmp_path, port):
    address = f"127.0.0.1:{free_port()}" if port == "closed" else "127.0.0.1"
    options = ("--zoo", tmp_path, "--port", 0, "--http-port", 0, "--ray-address", address)
    with Confinement() as confinement:
        result = zooserve("serve", *options, env=confinement.driver_settings)
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert ("Connection refused" if port == "closed" else "HOST:PORT") in line
