from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.servables import described
from zoo_store.routing import Scaling
from zoo_workers.cluster.blueprint import draw_up
from zoo_workers.cluster.sizing import Sizing, size
from zooserve.errors import ResourceExhausted
from zooserve.tensors import DEFAULT_SIGNATURE

NODE = {"CPU": 4.0}
GPU_NODE = {"CPU": 4.0, "GPU": 2.0}
HEAD = {"memory": 1e9}


def joined(nodes, **scaling):
    return size(Scaling(**scaling), nodes, pure=True, owned=False)


def key(servable, **scaling):
    return draw_up(servable, Scaling(**scaling), [GPU_NODE], owned=False).key


def test_the_launchers_cluster_runs_one_fixed_replica_unless_told_otherwise():
    assert size(Scaling(), [NODE], pure=True, owned=True) == Sizing()
    assert size(Scaling(max_replicas=3), [NODE], pure=True, owned=True) == Sizing(most=3)


def test_a_joined_cluster_grows_by_one_replica_on_each_node_that_has_cpus():
    sizing = joined([HEAD, NODE])
    assert (sizing.fewest, sizing.most_per_node, sizing.threads) == (1, 1, None)
    assert sizing.elastic
    assert 0 < sizing.cpus < 0.01
    assert joined([HEAD, NODE, NODE], min_replicas=3).most_per_node == 2


def test_reservations_set_the_threads_and_leave_room_for_the_next_version():
    assert joined([NODE, NODE], cpus=1.5) == Sizing(most=3, cpus=1.5, threads=2)
    assert joined([NODE, GPU_NODE], gpus=0.4).most == 3
    assert joined([GPU_NODE], gpus=1.5).gpus == 2
    assert joined([NODE], cpus=4).most == 1


@pytest.mark.parametrize(
    "scaling", [{"cpus": 5}, {"gpus": 1}, {"cpus": 3, "min_replicas": 3}], ids=str
)
def test_what_the_nodes_cannot_give_is_refused(scaling):
    with pytest.raises(ResourceExhausted, match=r"2 node\(s\), with 4 CPUs and 0 GPUs"):
        joined([NODE, NODE], **scaling)


@given(st.integers(0, 9), st.none() | st.integers(9, 20), st.floats(0.01, 4), st.booleans())
def test_a_version_with_state_has_exactly_one_replica(fewest, most, cpus, owned):
    scaling = Scaling(min_replicas=fewest, max_replicas=most, cpus=cpus)
    sizing = draw_up(described(not_cached="it counts"), scaling, [NODE], owned).sizing
    assert (sizing.fewest, sizing.most) == (1, 1)


def test_gateways_share_a_key_only_if_they_would_get_the_same_answers():
    assert key(described()) == key(described(folder=Path("mounted/elsewhere")))
    others = [described(), described(2), described(digest="x"), described().placed(Scaling(gpus=1))]
    assert len({*map(key, others), key(described(), cpus=1)}) == 5


def test_a_gpu_means_tensorflow():
    assert described().placed(Scaling(cpus=2)).engine(DEFAULT_SIGNATURE) == "litert-float32"
    assert described().placed(Scaling(gpus=0.5)).engine(DEFAULT_SIGNATURE) == "tensorflow"
