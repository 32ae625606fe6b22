"""The chart as Helm renders it, and its pods as local processes."""

import base64
import json
import re
import subprocess
from contextlib import suppress

import grpc
import httpx
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.containers import LOOPBACK, Container, new_ports
from tests.support.images import CHECKOUT, host_image

CHART = CHECKOUT / "deploy/chart"
RELEASE = "zooserve"
PROBES = ("startupProbe", "readinessProbe", "livenessProbe")


def helm(*arguments, values=None):
    command = ["helm", *arguments, *(["--values=-"] if values else [])]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(values=None, release=RELEASE):
    result = helm("template", release, CHART, values=values)
    assert result.returncode == 0, result.stderr
    return list(filter(None, yaml.safe_load_all(result.stdout)))


def of_kind(objects, kind):
    return [it for it in objects if it["kind"] == kind]


def pod_templates(objects):
    """By component, wherever in an object they are."""

    def walk(value):
        if isinstance(value, dict) and "containers" in value.get("spec", {}):
            yield value
        elif isinstance(value, dict | list):
            for part in value.values() if isinstance(value, dict) else value:
                yield from walk(part)

    return {it["metadata"]["labels"]["app.kubernetes.io/component"]: it for it in walk(objects)}


def selects(selector, template):
    labels = template["metadata"]["labels"]
    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        labels.get(it["key"]) in it["values"] for it in selector.get("matchExpressions", [])
    )


class Release:
    """Does for the rendered pods what the kubelet would. `secrets` are those made by hand."""

    def __init__(self, machine, image, values, secrets=None):
        self._machine, self._image = machine, image
        objects = render(values)
        self._templates = pod_templates(objects)
        self.ports = {component: new_ports() for component in self._templates}
        [secret] = of_kind(objects, "Secret")
        self.keys = {key: base64.b64decode(it).decode() for key, it in secret["data"].items()}
        self._secrets = {secret["metadata"]["name"]: self.keys} | (secrets or {})
        for service in of_kind(objects, "Service"):
            selector = {"matchLabels": service["spec"]["selector"]}
            [component] = [name for name, it in self._templates.items() if selects(selector, it)]
            machine.hosts[service["metadata"]["name"]] = self.ports[component]
        for cluster in of_kind(objects, "RayCluster"):  # KubeRay makes this Service
            machine.hosts[f"{cluster['metadata']['name']}-head-svc"] = self.ports["ray-head"]

    def start(self, component, ip=LOOPBACK, ports=None):
        """A second pod of a component needs another `ip`, or `ports` of its own."""
        pod = self._templates[component]["spec"]
        [spec] = pod["containers"]
        env = {}
        for source in spec.get("envFrom", []):
            env |= self._secrets[source["secretRef"]["name"]]
        for variable in spec["env"]:
            env[variable["name"]] = self._value(variable, env, ip)
        claims = {
            it["name"]: self._machine.volume(it["persistentVolumeClaim"]["claimName"])
            for it in pod.get("volumes", [])
            if "persistentVolumeClaim" in it
        }
        mounts = spec.get("volumeMounts", [])
        container = Container(
            self._machine,
            self._image if spec["image"].startswith("zooserve") else host_image(),
            [_expand(word, env) for word in spec["command"] + spec.get("args", [])],
            env,
            {it["mountPath"]: claims[it["name"]] for it in mounts if it["name"] in claims},
            self.ports[component] if ports is None else ports,
            ip,
        )
        container.spec = spec
        return container.start()

    def _value(self, variable, env, ip):
        match variable:
            case {"value": text}:
                return _expand(text, env)
            case {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}}:
                return self._secrets[name][key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
                return ip
        raise AssertionError(f"cannot resolve {variable}")


def wait_until_ready(*pods):
    for pod in pods:
        pod.wait_until(lambda pod=pod: all(passes(pod, it) for it in PROBES if it in pod.spec))


def passes(pod, probe):
    match pod.spec[probe]:
        case {"exec": {"command": command}}:
            return pod.execute(*command).returncode == 0
        case {"httpGet": {"port": name, "path": path}}:
            [port] = [it["containerPort"] for it in pod.spec["ports"] if it["name"] == name]
            with suppress(httpx.TransportError):
                return httpx.get(f"http://{pod.address(port)}{path}", trust_env=False).is_success
        case {"grpc": {"port": port}}:
            with suppress(grpc.RpcError), grpc.insecure_channel(pod.address(port)) as channel:
                reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
                return reply.status == reply.SERVING
    return False


def _expand(text, env):
    return re.sub(r"\$\((\w+)\)", lambda it: env[it[1]], text)
