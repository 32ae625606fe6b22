"""Blueprints as Ray Serve applications. Import this only after `launcher.prepare_driver`."""

import re
import uuid
import warnings
from typing import Any

from ray import serve
from ray.exceptions import ActorAlreadyExistsError, RayError
from ray.serve.config import AutoscalingConfig, AutoscalingPolicy
from ray.serve.context import _get_global_client
from ray.serve.exceptions import RayServeException

from zoo_workers.cluster.autoscaling import TIMING, follow_busy_share
from zoo_workers.cluster.blueprint import Blueprint
from zoo_workers.cluster.launcher import FAST_HANDLES
from zoo_workers.cluster.registry import Status
from zoo_workers.cluster.replica import Replica
from zoo_workers.cluster.sizing import Sizing

DEPLOYMENT = "model"
RAY_FAULTS = (RayError, RayServeException)

_QUIET = {"enable_access_log": False, "log_level": "WARNING"}
# The gateway's batcher bounds the calls in flight, so a replica need never turn one away.
_MAX_ONGOING = 1000
# A name is never used twice, or a new application could be taken for the one that is draining.
_NAME = re.compile(r"(?P<key>.+)-zooserve-[0-9a-f]{8}")


def start_serve() -> None:
    """Start Ray Serve without its proxies, unless it runs already."""
    try:
        serve.start(proxy_location="Disabled", logging_config=_QUIET)
    except ActorAlreadyExistsError:  # another gateway was a moment quicker
        serve.start(proxy_location="Disabled", logging_config=_QUIET)


class ServeApplications:
    """Every call blocks, though never until a replica has started or stopped."""

    def create(self, blueprint: Blueprint) -> Status:
        sizing = blueprint.sizing
        actor_options: dict[str, Any] = {"num_cpus": sizing.cpus, "num_gpus": sizing.gpus}
        if not blueprint.owned:
            start_serve()  # after a `serve shutdown`, `run_many` would start it with proxies
            # A cluster that someone else started lacks the settings that replicas read at import.
            actor_options["runtime_env"] = {"env_vars": FAST_HANDLES}
        application = serve.deployment(
            Replica,
            name=DEPLOYMENT,
            max_ongoing_requests=_MAX_ONGOING,
            ray_actor_options=actor_options,
            # For the first replica only: Ray Serve keeps trying to start later ones.
            max_constructor_retry_count=1,
            # Ray Serve learns of a dead replica only from this check, by default after 10 s.
            health_check_period_s=1,
            graceful_shutdown_wait_loop_s=0.1,
            logging_config=_QUIET,
            **_replica_options(sizing),
        ).bind(blueprint)
        name = f"{blueprint.key}-zooserve-{uuid.uuid4().hex[:8]}"
        serve.run_many(
            [serve.RunTarget(application, name=name, route_prefix=None)],
            wait_for_ingress_deployment_creation=False,
            wait_for_applications_running=False,
        )
        return Status(name)

    def delete(self, name: str) -> None:
        serve.delete(name, _blocking=False)

    def survey(self) -> dict[str, Status]:
        # `serve.status` reads the same, but leaves out where the replicas are.
        client = _get_global_client(raise_if_no_controller_running=False)
        applications = client.get_serve_details()["applications"] if client else {}
        return {
            ours["key"]: _status(name, details["deployments"].get(DEPLOYMENT))
            for name, details in applications.items()
            if (ours := _NAME.fullmatch(name)) and details["status"] != "DELETING"
        }


def _replica_options(sizing: Sizing) -> dict[str, Any]:
    if not sizing.elastic:
        return {"num_replicas": sizing.most}
    # Ray calls `metrics_interval_s` deprecated, but its replicas heed nothing else yet.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        config = AutoscalingConfig(
            min_replicas=sizing.fewest,
            initial_replicas=max(sizing.fewest, 1),
            max_replicas=sizing.most,
            policy=AutoscalingPolicy(policy_function=follow_busy_share),
            **TIMING,
        )
    return {"autoscaling_config": config, "max_replicas_per_node": sizing.most_per_node}


def _status(name: str, deployment: dict[str, Any] | None) -> Status:
    if deployment is None:
        return Status(name)
    replicas = deployment["replicas"]
    running = sum(replica["state"] == "RUNNING" for replica in replicas)
    placed = any(replica.get("node_id") for replica in replicas)
    failed = deployment["status"] == "DEPLOY_FAILED"
    return Status(name, running, placed, deployment["message"] if failed else None)
