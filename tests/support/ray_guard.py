"""Asks Ray, without starting it, whether the launcher's settings keep it on this machine."""

import json
import subprocess
import sys

from zoo_workers.cluster.launcher import Confinement

# Every way out is cut first, so that a failing guard is recorded and reaches nothing.
_QUESTIONS = """
import json, os, sys
attempts = []
def refuse(event, args):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        attempts.append(f"{event} {args[-1] if event != 'socket.getaddrinfo' else args[0]}")
        raise OSError("no network in this check")
sys.addaudithook(refuse)
from ray._common.usage import usage_lib
from ray._private import ray_constants, services
probes = []
usage_lib.get_cloud_from_metadata_requests = lambda: probes.append(1) or "unknown"
usage_lib.get_cluster_config_to_report(os.path.expanduser("~/ray_bootstrap_config.yaml"))
from ray._raylet import AuthenticationMode, get_authentication_mode
print(json.dumps({
    "metadata probes": len(probes),
    "reports usage": usage_lib.usage_stats_enabled(),
    "report url": usage_lib._usage_stats_report_url(),
    "node address": ray_constants.ENABLE_RAY_CLUSTER or services.get_node_ip_address(),
    "token": get_authentication_mode() == AuthenticationMode.TOKEN,
    "attempts": attempts,
}))
"""
CONFINED = {
    "metadata probes": 0,
    "reports usage": False,
    "report url": "",
    "node address": "127.0.0.1",
    "token": True,
    "attempts": [],
}


def what_ray_would_do(environment):
    answer = subprocess.run(
        [sys.executable, "-c", _QUESTIONS], env=environment, stdout=subprocess.PIPE, check=True
    )
    return json.loads(answer.stdout)


def assert_ray_is_confined():
    with Confinement() as confinement:
        assert what_ray_would_do(confinement.environment()) == CONFINED
