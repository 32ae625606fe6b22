"""Everything from which a deployment is made, and the key under which gateways share it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from zoo_runtime.servable import Servable
from zoo_store.routing import Scaling
from zoo_workers.cluster.sizing import Resources, Sizing, size


@dataclass(frozen=True)
class Blueprint:
    """`owned`: the cluster is the launcher's own."""

    key: str
    servable: Servable
    sizing: Sizing
    owned: bool

    @property
    def lone(self) -> bool:
        """Whether its one replica runs beside the gateway, which checks and warms it."""
        return self.owned and self.sizing.fewest == self.sizing.most == 1


def draw_up(
    servable: Servable, scaling: Scaling, nodes: Sequence[Resources], owned: bool
) -> Blueprint:
    """Raises `ResourceExhausted` if the nodes cannot give what `scaling` asks for."""
    engines = sorted((name, servable.engine(name)) for name in servable.manifest.signatures)
    identity = (str(servable.version), servable.manifest.digest, servable.tags, engines, scaling)
    digest = hashlib.sha256(repr(identity).encode()).hexdigest()
    key = re.sub(r"\W", "-", f"{servable.version}-{digest[:16]}")
    return Blueprint(key, servable, size(scaling, nodes, pure=servable.pure, owned=owned), owned)
