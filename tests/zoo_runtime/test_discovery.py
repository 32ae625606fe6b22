import shutil
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

from tests.support import saved_models
from tests.support.saved_models import rows, save, signature
from zoo_runtime import derivation, discovery
from zoo_runtime.discovery import open_servable
from zoo_runtime.importing import import_model
from zoo_runtime.machine import processor
from zoo_runtime.runner import Runner
from zoo_runtime.sealing import seal
from zoo_store.folders import cache_folder
from zoo_store.manifest import Manifest
from zoo_store.version import Version, content_digest
from zoo_store.zoo import Zoo
from zooserve.errors import FailedPrecondition
from zooserve.tensors import DEFAULT_SIGNATURE


@pytest.fixture
def version(tmp_path):
    return Version("model", 1, tmp_path / "1")


@pytest.fixture
def derivations(monkeypatch, tmp_path):
    """Stands in for the child process, with a cache of its own, and lists what it was asked."""
    calls = []

    def derive(path, extras, **options):
        calls.append(options)
        (extras / "copy").write_text("whole")
        return Manifest(signatures={})

    monkeypatch.setenv("ZOOSERVE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(discovery, "derive_manifest", derive)
    (tmp_path / "1").mkdir()
    (tmp_path / "1/saved_model.pb").write_text("graph")
    return calls


def test_a_read_only_model_is_compiled_without_tensorflow_in_the_caller(version):
    saved_models.sparse_and_dense(version.path)
    digest = content_digest(version.path)
    version.path.chmod(0o555)
    program = (
        "import sys, pathlib; from zoo_runtime.discovery import open_servable, Version;"
        "open_servable(Version('m', 1, pathlib.Path(sys.argv[1])));"
        "assert 'tensorflow' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, version.path], check=True)

    servable = open_servable(version)
    assert servable.manifest.digest == digest == content_digest(version.path)
    assert list(servable.manifest.signatures) == [DEFAULT_SIGNATURE]
    assert servable.manifest.signatures[DEFAULT_SIGNATURE].compiled.precision == "float32"
    outputs = Runner(servable).run(DEFAULT_SIGNATURE, {"x": np.float32([[1, 2]])})
    assert outputs["y"].tolist() == [[2, 4]]


def test_the_same_content_is_analysed_once_wherever_it_lies(version, derivations, tmp_path):
    moved = Version("other", 7, shutil.copytree(version.path, tmp_path / "7"))
    assert open_servable(version).extras == open_servable(moved).extras
    assert len(derivations) == 1


def test_whatever_could_change_the_outcome_is_analysed_anew(version, derivations, monkeypatch):
    open_servable(version)
    open_servable(version, tags=("serve", "gpu"))
    open_servable(version, compile=False)
    (version.path / "saved_model.pb").write_text("other")
    open_servable(version)
    monkeypatch.setattr(discovery, "processor", lambda: "another")
    open_servable(version)
    monkeypatch.setattr(discovery, "ANALYSIS_REVISION", -1)
    open_servable(version)
    assert len(derivations) == 6


def test_weights_behind_a_link_count(version, derivations, tmp_path):
    (tmp_path / "weights").mkdir()
    (version.path / "variables").symlink_to(tmp_path / "weights")
    for content in ("old", "new"):
        (tmp_path / "weights/data").write_text(content)
        open_servable(version)
    assert len(derivations) == 2


def test_a_damaged_cache_entry_is_made_again(version, derivations):
    (open_servable(version).extras / "copy").write_text("cut")
    assert (open_servable(version).extras / "copy").read_text() == "whole"


def test_a_cache_that_cannot_be_written_does_not_stop_a_model(version, derivations, tmp_path):
    (tmp_path / "home").write_text("a file where the folder should be")
    assert (open_servable(version).extras / "copy").exists()


def test_a_folder_that_is_still_being_copied_caches_nothing(version, derivations, monkeypatch):
    def derive_while_copying(path, extras, **options):
        (path / "late").write_text("arrival")
        return Manifest(signatures={})

    monkeypatch.setattr(discovery, "derive_manifest", derive_while_copying)
    with pytest.raises(FailedPrecondition, match="changed while"):
        open_servable(version)
    assert not [path for path in cache_folder().rglob("*") if path.is_file()]


def test_a_sealed_version_is_trusted_until_it_changes(version, derivations):
    manifest = seal(version.path, Manifest(signatures={}))
    assert open_servable(version).manifest == manifest
    (version.path / "saved_model.pb").write_text("grap")
    with pytest.raises(FailedPrecondition, match="damaged"):
        open_servable(version)
    assert not derivations


def test_an_empty_folder_is_refused(version):
    version.path.mkdir()
    with pytest.raises(FailedPrecondition, match=r"no saved_model\.pb"):
        open_servable(version)


@pytest.mark.slow
def test_a_missing_custom_op_is_named(version):
    saved_models.missing_custom_op(version.path)
    with pytest.raises(FailedPrecondition, match=saved_models.CUSTOM_OP):
        open_servable(version)


@pytest.mark.slow
def test_with_compiling_off_a_model_is_still_batched(version):
    saved_models.several_signatures(version.path)
    served = open_servable(version, compile=False).manifest.signatures["double"]
    assert (served.compiled, served.traits.not_batched) == (None, None)
    assert "switched off" in served.traits.not_compiled


@pytest.mark.slow
def test_a_converter_that_crashes_or_hangs_costs_only_that_copy(version, monkeypatch, pytestconfig):
    monkeypatch.setenv("PYTHONPATH", str(pytestconfig.rootpath))
    monkeypatch.setattr(derivation, "INSPECTOR", "tests.support.failing_inspector:FailingInspector")
    negate = signature(lambda x: {"y": -x}, x=rows(2))
    save(version.path, crashes=negate, hangs=negate, works=negate)
    signatures = open_servable(version).manifest.signatures
    assert [name for name, it in signatures.items() if it.compiled] == ["works"]
    assert "crashed" in signatures["crashes"].traits.not_compiled
    assert signatures["hangs"].traits.not_batched is None


@pytest.mark.slow
def test_a_copy_from_another_processor_is_timed_again_once(tmp_path, monkeypatch):
    saved_models.several_signatures(tmp_path / "model")
    version = import_model(tmp_path / "model", Zoo(tmp_path / "zoo"), "model")
    manifest = version.manifest()
    served = manifest.signatures["double"]
    foreign = replace(served.compiled, processor="another", litert_us=1e9)
    seal(version.path, replace(manifest, signatures={"double": replace(served, compiled=foreign)}))

    timed = open_servable(version).manifest.signatures["double"].compiled
    assert (timed.processor, timed.file) == (processor(), foreign.file)
    assert timed.litert_us != foreign.litert_us
    monkeypatch.delattr(discovery, "retime_manifest")
    assert open_servable(version).manifest.signatures["double"].compiled == timed
    assert open_servable(version, compile=False).copy("double") is None
