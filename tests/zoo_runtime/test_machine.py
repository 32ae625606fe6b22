import pytest

from zoo_runtime import machine
from zoo_runtime.machine import core_count, cpu_quotas

V1 = "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/\n"


@pytest.mark.parametrize(
    ("groups", "files", "quotas"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, (1.5,)),
        ("0::/\n", {"cpu.max": "max 100000\n"}, ()),
        ("0::/pod/app\n", {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "50000 100000"}, (0.5,)),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, (2.0,)),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, ()),
        (None, {}, ()),
    ],
    ids=["v2", "v2 unlimited", "v2 parent", "v1", "v1 unlimited", "no control groups"],
)
def test_quotas_are_read_from_the_control_groups(tmp_path, groups, files, quotas):
    tree = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (tree | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cpu_quotas(tmp_path) == quotas


@pytest.mark.parametrize(("quotas", "cores"), [((), 8), ((0.2,), 1), ((4, 2.5), 3), ((64,), 8)])
def test_the_tightest_quota_counts_rounded_up(monkeypatch, quotas, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(machine, "cpu_quotas", lambda: quotas)
    assert core_count() == cores
