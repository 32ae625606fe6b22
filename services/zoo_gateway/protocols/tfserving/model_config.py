"""`models.config` as the desired state, whether it comes from a file or a reload call."""

import asyncio
import functools
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from zoo_gateway.catalog import Catalog
from zoo_gateway.protocols.tfserving.roots import Roots
from zoo_workers.desired import Desired, desired_in_folder
from zoo_workers.planner import Policy
from zooserve.descriptors import Message
from zooserve.errors import FailedPrecondition, InvalidInput, Unimplemented, ZooserveError

PLATFORM = "tensorflow"
_TENSORFLOW_TYPE = 1  # of the older field, `model_type`

logger = logging.getLogger(__name__)


class ModelConfig:
    """Labels in the first config may name versions that have yet to load, as after a restart."""

    def __init__(self, first: Message, labels_may_wait: bool, roots: Iterable[Path]) -> None:
        self._roots = Roots(roots)
        self._desired = self._read_own(first)
        self._labels_may_wait = labels_may_wait
        self._applying = asyncio.Lock()

    def desired(self) -> Mapping[str, Desired]:
        return self._desired

    async def apply_file(self, catalog: Catalog, config: Message) -> None:
        await self._apply(catalog, self._read_own(config))

    async def apply_call(self, catalog: Catalog, config: Message) -> None:
        confined = {name: self._roots.confine(wish) for name, wish in _read(config).items()}
        await self._apply(catalog, confined)

    def _read_own(self, config: Message) -> dict[str, Desired]:
        """The server's flags and file are its owner's, and may point anywhere."""
        desired = _read(config)
        for wish in desired.values():
            self._roots.trust(Path(wish.location))
        return desired

    async def _apply(self, catalog: Catalog, desired: dict[str, Desired]) -> None:
        """Replace the whole list, and wait for the models that are new to it."""
        async with self._applying:
            for name, wish in desired.items():
                self._check_labels(catalog, name, wish)
            added, self._desired = desired.keys() - self._desired.keys(), desired
            await catalog.reconciler.settle(added)
            for name in sorted(added - catalog.reconciler.available.keys()):
                errors = [str(it.error) for it in catalog.reconciler.records(name) if it.error]
                cause = errors[0] if errors else f"{desired[name].location} holds no version"
                raise ZooserveError(f"model {name} did not become available: {cause}")

    def _check_labels(self, catalog: Catalog, name: str, wish: Desired) -> None:
        before = self._desired[name].routing.labels if name in self._desired else {}
        for label, number in wish.routing.labels.items():
            available = number in catalog.reconciler.available.get(name, ())
            may_wait = self._labels_may_wait and label not in before
            if not (available or may_wait or before.get(label) == number):
                raise FailedPrecondition(
                    f"Request to assign label {label!r} to version {number} of model {name}, "
                    "which is not currently available for inference"
                )


def _read(config: Message) -> dict[str, Desired]:
    if config.WhichOneof("config") != "model_config_list":
        raise InvalidInput("the model config must hold a model_config_list")
    desired = {}
    for model in config.model_config_list.config:
        if not model.name or model.name in desired:
            raise InvalidInput(f"each model needs a name of its own, and {model.name!r} is not one")
        if (model.model_platform, model.model_type) not in ((PLATFORM, 0), ("", _TENSORFLOW_TYPE)):
            raise InvalidInput(f'model {model.name} needs model_platform: "{PLATFORM}", alone')
        if model.HasField("logging_config"):
            _remark_on_logging(model.name)
        policy = _policy(model.model_version_policy)
        desired[model.name] = desired_in_folder(
            model.name, _folder(model), policy, model.version_labels
        )
    return desired


@functools.cache
def _remark_on_logging(model: str) -> None:
    logger.warning("The logging_config of %s has no effect: requests are never logged.", model)


def _folder(model: Message) -> Path:
    path = model.base_path.removeprefix("file://")
    if "://" in path:
        raise Unimplemented(f"model {model.name}: base_path must be a local or mounted folder")
    if not path.startswith("/") or "\0" in path:
        raise InvalidInput(f"model {model.name}: base_path must be absolute, and {path!r} is not")
    return Path(path)


def _policy(policy: Message) -> Policy:
    match policy.WhichOneof("policy_choice"):
        case "all":
            return Policy(latest=None)
        case "specific":
            return Policy(latest=None, allows=frozenset(policy.specific.versions).__contains__)
        case _:
            return Policy(latest=max(policy.latest.num_versions, 1))
