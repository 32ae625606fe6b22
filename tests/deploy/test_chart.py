"""The chart, as Helm and a real API server judge it."""

import json
from importlib.metadata import version

import pytest

from tests.support.chart import CHART, helm, of_kind, pod_templates, render, selects
from tests.support.kubernetes import api_server, kubectl, succeeds

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("tools")]

EDGE = {"ray": {"enabled": False}}
VALUES = {
    "volume": {},
    "s3": {
        "zoo": {"url": "s3://models/zoo", "credentialsSecret": "bucket"},
        "existingSecret": "keys",
        "serviceAccount": {"annotations": {"role": "reader"}},
        "image": {"repository": "team/zooserve", "tag": "7", "pullSecrets": [{"name": "pull"}]},
        "jobs": {"dataClaim": "data", "train": {"schedule": "0 3 * * *"}},
    },
    "gpu": {
        "ray": {"workers": {"gpu": {"replicas": 2, "image": "zooserve:cuda"}}},
        "zoo": {"volume": {"storageClass": "shared"}},
        "gateway": {"nodeSelector": {"pool": "front"}, "service": {"type": "LoadBalancer"}},
    },
    "edge": EDGE
    | {
        "redis": {"enabled": False},
        "networkPolicy": {"enabled": False},
        "jobs": {"starters": False},
        "zoo": {"volume": {"existingClaim": "models"}},
    },
}
each_set_of_values = pytest.mark.parametrize("values", VALUES.values(), ids=VALUES)
ADMIT = ("create", "--dry-run=server", "--validate=strict", "--filename=-")


@pytest.fixture(scope="module")
def cluster(tools, tmp_path_factory):
    """Its default namespace admits only restricted pods."""
    with api_server(tmp_path_factory.mktemp("kubernetes")):
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        succeeds(kubectl("label", "namespace", "default", *levels))
        succeeds(kubectl("create", "serviceaccount", "default"))
        yield


@pytest.fixture(scope="module")
def kuberay(cluster, real_data):
    schemas = real_data.parent / "reference/kuberay-crds"
    if not schemas.is_dir():
        pytest.skip(f"KubeRay's schemas are not in {schemas}")
    assert kubectl("create", f"--filename={schemas}").returncode == 0
    succeeds(kubectl("wait", "--for=condition=Established", "crd", "--all", "--timeout=5m"))


def as_pod(component, template):
    spec = template["spec"] | {"serviceAccountName": "default"}  # a dry run leaves no account
    metadata = template["metadata"] | {"name": component}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


@each_set_of_values
def test_helm_finds_no_fault(values):
    succeeds(helm("lint", "--strict", CHART, values=values))


@each_set_of_values
def test_kubernetes_admits_every_object_and_pod_as_restricted(cluster, values):
    objects = render(values, release="the-longest-name-that-helm-allows-" + "x" * 19)
    pods = [as_pod(*it) for it in pod_templates(objects).items()]
    built_in = [it for it in objects if it["kind"] != "RayCluster"]
    assert succeeds(kubectl(*ADMIT, objects=built_in + pods)).count("\n") == len(built_in + pods)


def test_the_server_would_refuse_a_pod_that_is_not_restricted(cluster):
    pod = as_pod("gateway", pod_templates(render())["gateway"])
    del pod["spec"]["securityContext"]
    assert "violates PodSecurity" in kubectl(*ADMIT, objects=[pod]).stderr


@pytest.mark.parametrize("name", ["volume", "s3", "gpu"])
def test_the_ray_cluster_fits_kuberays_schema(kuberay, name):
    [ray] = of_kind(render(VALUES[name]), "RayCluster")
    succeeds(kubectl(*ADMIT, objects=[ray]))
    ray["spec"]["authOptions"]["mode"] = "password"
    assert "Unsupported value" in kubectl(*ADMIT, objects=[ray]).stderr


def test_an_upgrade_keeps_the_keys_and_uninstalling_keeps_the_zoo(cluster):
    def keys():
        return json.loads(succeeds(kubectl("get", "secret/a-zooserve", "--output=json")))["data"]

    succeeds(helm("install", "a", CHART, values=EDGE))
    first = keys()
    succeeds(helm("upgrade", "a", CHART, values=EDGE | {"image": {"tag": "next"}}))
    assert keys() == first and len(set(first.values())) == 4
    for job in ("train", "loadtest"):
        succeeds(kubectl("create", "job", job, f"--from=cronjob/a-zooserve-{job}"))
    succeeds(helm("uninstall", "a"))
    claim = succeeds(kubectl("get", "pvc/a-zooserve-zoo", "--output=json"))
    assert "deletionTimestamp" not in claim


def test_every_ray_pod_runs_the_launcher_and_leaves_the_operator_no_probe_to_add():
    [ray] = of_kind(render(VALUES["gpu"]), "RayCluster")
    assert ray["metadata"]["annotations"]["ray.io/overwrite-container-cmd"] == "true"
    containers = [it["spec"]["containers"][0] for it in pod_templates(ray).values()]
    assert [it["command"][:2] for it in containers] == [["zooserve", "ray"]] * 3
    assert all({"readinessProbe", "livenessProbe"} <= it.keys() for it in containers)
    gpu = containers[-1]
    assert (gpu["image"], gpu["resources"]["limits"]["nvidia.com/gpu"]) == ("zooserve:cuda", 1)


def test_the_chart_names_the_releases_that_the_image_holds():
    [ray] = of_kind(render(), "RayCluster")
    assert ray["spec"]["rayVersion"] == version("ray")
    [head] = pod_templates(ray)["ray-head"]["spec"]["containers"]
    assert head["image"] == f"zooserve:{version('zooserve')}"


@each_set_of_values
def test_every_container_has_requests_and_limits(values):
    for template in pod_templates(render(values)).values():
        [container] = template["spec"]["containers"]
        for kind in ("requests", "limits"):
            assert {"cpu", "memory"} <= container["resources"][kind].keys()


def test_disruption_budgets_cover_the_gateways_and_each_worker_group():
    objects = render(VALUES["gpu"])
    covered = [
        component
        for budget in of_kind(objects, "PodDisruptionBudget")
        for component, template in pod_templates(objects).items()
        if selects(budget["spec"]["selector"], template)
    ]
    assert sorted(covered) == ["gateway", "ray-worker-cpu", "ray-worker-gpu"]


def test_only_ray_nodes_reach_ray_and_only_gateways_reach_redis():
    objects = render()
    pods = pod_templates(objects) | {"stranger": {"metadata": {"labels": {}}}}

    def callers(target, port):
        policies = [it["spec"] for it in of_kind(objects, "NetworkPolicy")]
        policies = [it for it in policies if selects(it["podSelector"], pods[target])]
        assert policies, "with no policy, anything could call"
        return {
            name
            for policy in policies
            for rule in policy.get("ingress", [])
            if {"port": port} in rule.get("ports", [{"port": port}])
            for peer in rule["from"]
            for name, pod in pods.items()
            if selects(peer["podSelector"], pod)
        }

    nodes = {"gateway", "ray-head", "ray-worker-cpu"}
    assert [callers(node, 40_000) for node in nodes] == [nodes] * 3
    assert callers("gateway", 8500) == callers("gateway", 8501) == pods.keys()
    assert (callers("redis", 6379), callers("train", 80)) == ({"gateway"}, set())


def test_a_variable_keeps_its_value():
    env = {"ZOOSERVE_MAX_QUEUED_CALLS": 2_000_000, "NOTE": 'a: "b" # }'}
    [gateway] = pod_templates(render({"gateway": {"env": env}}))["gateway"]["spec"]["containers"]
    found = {it["name"]: it["value"] for it in gateway["env"] if it["name"] in env}
    assert found == {name: str(value) for name, value in env.items()}


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"zoo": {"url": "/models"}}, "zoo.url must be s3://"),
        ({"ray": {"workers": {"cpu": {"replicas": 0}}}}, "no model could run"),
    ],
)
def test_values_that_cannot_work_are_refused(values, cause):
    assert cause in helm("template", CHART, values=values).stderr
