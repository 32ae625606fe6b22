import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.bundles import add_version, contents, salary_zoo
from zoo_runtime import discovery
from zoo_runtime.bundling import bundle
from zoo_runtime.definitions import signature_definitions
from zoo_runtime.discovery import open_servable
from zoo_runtime.predictor import Predictor
from zoo_store.manifest import Cascade, Manifest
from zoo_store.rollout import live_version
from zoo_store.routing import Routing, Scaling
from zoo_store.version import EXTRAS, MANIFEST, REPORT, files_in
from zoo_store.zoo import Zoo
from zooserve.errors import FailedPrecondition, InvalidInput, NotFound
from zooserve.tensors import DEFAULT_SIGNATURE

YEARS = {"YearsExperience": np.linspace(0, 20, 41)}


@pytest.fixture
def zoo(tmp_path):
    return salary_zoo(tmp_path / "zoo")


@pytest.fixture
def device(tmp_path):
    return Zoo(tmp_path / "device")


def numbers(zoo):
    return [version.number for version in zoo.versions("salary")]


def with_signature(manifest, change):
    served = manifest.signatures[DEFAULT_SIGNATURE]
    return replace(manifest, signatures={DEFAULT_SIGNATURE: change(served)})


def test_a_bundle_gives_the_same_answers_with_no_saved_model_and_no_report(zoo, device):
    cascade = Cascade(cloud_model="big", threshold=0.9)
    source = add_version(zoo, lambda it: replace(it, cascade=cascade))
    (source.extras / REPORT).write_text("training examples")
    [version] = bundle(zoo, [], device.root)

    assert version.number == 2
    assert {file.parent for file in files_in(version.path)} == {version.extras}
    assert not version.has_report
    original, bundled = Predictor.open(source), open_servable(version)
    assert bundled.manifest.digest != original.manifest.digest
    assert bundled.manifest.provenance["bundled_from"] == original.manifest.digest
    assert bundled.manifest.cascade == cascade
    np.testing.assert_equal(Predictor(bundled).predict(YEARS), original.predict(YEARS))
    assert signature_definitions(bundled) == signature_definitions(
        open_servable(source, compile=False)
    )


def test_bundling_again_or_from_a_bundle_gives_the_same_bytes(zoo, device, tmp_path):
    bundle(zoo, [], device.root)
    bundle(zoo, [], tmp_path / "again")
    bundle(device, [], tmp_path / "second hand")
    assert (
        contents(device.root) == contents(tmp_path / "again") == contents(tmp_path / "second hand")
    )


def test_the_copy_serves_whatever_the_processor_the_timings_and_the_scaling(
    zoo, device, monkeypatch
):
    def slow_elsewhere(served):
        return replace(served, compiled=replace(served.compiled, processor="other", litert_us=1e9))

    monkeypatch.setattr(discovery, "retime_manifest", lambda *_: pytest.fail("it was timed again"))
    add_version(zoo, lambda it: with_signature(it, slow_elsewhere))
    [version] = bundle(zoo, [], device.root)
    servable = open_servable(version).placed(Scaling(gpus=1))
    assert servable.engine(DEFAULT_SIGNATURE) == "litert-float32"


@pytest.mark.parametrize("how", [{"compile": False}, {"tags": ("serve", "gpu")}])
def test_what_needs_the_saved_model_says_so(zoo, device, how):
    [version] = bundle(zoo, [], device.root)
    with pytest.raises(FailedPrecondition, match="needs its SavedModel, which a bundle leaves out"):
        open_servable(version, **how)


def test_an_input_that_the_copy_cannot_take_is_refused(zoo, device):
    add_version(zoo, lambda it: replace(it, task=None))
    [version] = bundle(zoo, [], device.root)
    with pytest.raises(InvalidInput, match="has only its compiled copy"):
        Predictor(open_servable(version)).run({"features": np.full((1, 1), np.nan, "float32")})


@pytest.mark.parametrize("is_update", [False, True])
def test_a_model_that_is_not_compiled_is_refused_and_nothing_is_written(zoo, device, is_update):
    if is_update:
        bundle(zoo, [], device.root)
    add_version(zoo)
    add_version(zoo, lambda it: with_signature(it, lambda it: it.without_copy("it asserts")), "own")
    before = contents(device.root.parent)
    with pytest.raises(FailedPrecondition, match=r"own:1: .*'serving_default'.*it asserts"):
        bundle(zoo, [], device.root)
    assert contents(device.root.parent) == before
    assert device.root.exists() == is_update


def test_an_empty_zoo_and_a_damaged_version_are_refused(zoo, device, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(NotFound, match="no models"):
        bundle(Zoo(tmp_path / "empty"), [], device.root)
    (zoo.version("salary").path / "saved_model.pb").write_text("edited")
    with pytest.raises(FailedPrecondition, match=r"salary:1: .*damaged"):
        bundle(zoo, [], device.root)


@settings(max_examples=25)
@given(st.data())
def test_a_changed_or_missing_file_is_noticed(data):
    with tempfile.TemporaryDirectory() as folder:
        [version] = bundle(salary_zoo(Path(folder, "zoo")), [], Path(folder, "device"))
        file = data.draw(st.sampled_from([it.name for it in files_in(version.path)]))
        content, sound = bytearray((version.extras / file).read_bytes()), version.manifest()
        if data.draw(st.booleans()):
            (version.extras / file).unlink()
        else:
            content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << data.draw(
                st.integers(0, 7)
            )
            (version.extras / file).write_bytes(content)
        try:
            opened = open_servable(version).manifest
        except FailedPrecondition:
            return
        assert (file, opened) == (MANIFEST, sound)  # such as the name of a field at its default


@pytest.mark.parametrize("edit", [('"mean": 6', '"mean": 7'), ('"format": 2', '"format": 1')])
def test_an_edited_manifest_is_noticed(zoo, device, edit):
    [version] = bundle(zoo, [], device.root)
    manifest = version.extras / MANIFEST
    manifest.write_text(manifest.read_text().replace(*edit))
    with pytest.raises(FailedPrecondition, match=r"edited.*Bundle it again"):
        open_servable(version)


def test_the_live_version_is_the_default_and_labels_follow_their_versions(zoo, device):
    add_version(zoo), add_version(zoo)
    zoo.steer("salary", lambda _: Routing(pinned=2, labels={"old": 1, "beta": 3}))
    assert [it.number for it in bundle(zoo, [("salary", None)], device.root)] == [2]
    bundle(zoo, [("salary", 2), ("salary", 3)], device.root)
    assert live_version(device, "salary").number == 2
    assert device.routing("salary").labels == {"beta": 3}


def test_an_update_replaces_the_named_models_alone_and_spares_what_is_serving(zoo, device):
    add_version(zoo, model="other")
    bundle(zoo, [], device.root)
    add_version(zoo, lambda it: replace(it, interface=replace(it.interface, target="Wage")))
    with device.version("salary").in_use():
        bundle(zoo, [("salary", 2)], device.root)
    assert (numbers(device), live_version(device, "salary").number) == ([1, 2], 2)
    with device.version("salary", 2).in_use():
        bundle(zoo, [("salary", 1)], device.root)
    assert (numbers(device), live_version(device, "salary").number) == ([1, 2], 1)
    bundle(zoo, [("salary", 2)], device.root)
    assert (device.models(), numbers(device)) == (["other", "salary"], [2])


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 1)])
def test_a_bundle_copied_over_another_takes_its_place(zoo, device, tmp_path, first, second):
    add_version(zoo)
    bundle(zoo, [("salary", first)], device.root)
    bundle(zoo, [("salary", second)], tmp_path / "next")
    shutil.copytree(tmp_path / "next", device.root, dirs_exist_ok=True)
    assert live_version(device, "salary").number == second


def test_bundling_again_repairs_damage_but_not_under_a_server(zoo, device):
    [version] = bundle(zoo, [], device.root)
    whole = contents(device.root)
    (version.extras / MANIFEST).write_text("{")
    (device.root / "salary/routing.json").write_text("{")
    with version.in_use(), pytest.raises(FailedPrecondition, match="a server is using"):
        bundle(zoo, [], device.root)
    bundle(zoo, [], device.root)
    assert contents(device.root) == whole


def test_a_zoo_or_a_folder_of_other_files_is_never_taken_for_a_bundle(zoo, tmp_path):
    (tmp_path / "papers/salary/2024").mkdir(parents=True)
    (tmp_path / "papers/salary/2024/slip.pdf").touch()
    before = contents(tmp_path)
    for folder in (zoo.root, tmp_path / "papers"):
        with pytest.raises(InvalidInput, match="is not a bundle"):
            bundle(zoo, [], folder)
    assert contents(tmp_path) == before


def test_a_digest_that_the_caller_took_is_not_taken_again(zoo, monkeypatch):
    version = zoo.version("salary")
    shutil.rmtree(version.path / EXTRAS)
    monkeypatch.setattr(discovery, "_cached", lambda *_: (Manifest(signatures={}), Path()))
    monkeypatch.setattr(discovery, "content_digest", lambda _: pytest.fail("it was read again"))
    assert open_servable(version, digest="abc").manifest.digest == "abc"
