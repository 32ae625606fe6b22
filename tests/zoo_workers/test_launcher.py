import os
import stat

from tests.support.ray_guard import CONFINED, what_ray_would_do
from zoo_workers.cluster.launcher import Confinement


def test_the_users_own_settings_cannot_undo_the_confinement(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")
    with Confinement() as confinement:
        assert what_ray_would_do(confinement.environment()) == CONFINED


def test_the_check_notices_a_missing_guard():
    with Confinement() as confinement:
        (confinement.home / "ray_bootstrap_config.yaml").unlink()
        assert what_ray_would_do(confinement.environment())["metadata probes"] == 1


def test_the_home_is_private_and_removed():
    with Confinement() as confinement:
        assert confinement.environment()["HOME"] == str(confinement.home) != os.environ["HOME"]
        assert stat.S_IMODE(confinement.home.stat().st_mode) == 0o700
    assert not confinement.home.exists()
