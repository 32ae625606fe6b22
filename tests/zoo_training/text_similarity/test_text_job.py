import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tests.support.sentence_pairs import raw_inputs, scored_pairs, write_rows
from zoo_runtime.engines.litert import LiteRtEngine
from zoo_runtime.engines.tensorflow import TensorFlowEngine
from zoo_runtime.predictor import Predictor
from zoo_store.version import REPORT
from zoo_store.zoo import Zoo
from zoo_training import hub
from zoo_training.job import Options
from zoo_training.jobs.text_similarity import JOB
from zoo_training.jobs.text_similarity.pretrained import ENGLISH
from zoo_training.runner import evaluate, train
from zooserve.errors import InvalidInput

PAIRS = scored_pairs(200)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_rows(tmp_path_factory.mktemp("pairs") / "pairs.csv", PAIRS)


@pytest.fixture(scope="module")
def shallow_hub(tmp_path_factory):
    """The English model cut to its first layer, which tunes and exports in seconds."""
    folder = tmp_path_factory.mktemp("hub")
    shutil.copy(hub.fetch(ENGLISH.repository, "tokenizer.json"), folder / "tokenizer.json")
    config = json.loads(hub.fetch(ENGLISH.repository, "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1}))
    weights = load_file(hub.fetch(ENGLISH.repository, "model.safetensors"))
    kept = {name: it for name, it in weights.items() if "layer." not in name or "layer.0." in name}
    save_file(kept, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module")
def versions(data, shallow_hub, tmp_path_factory):
    zoo = Zoo(tmp_path_factory.mktemp("zoo"))
    brisk = {"batch_size": 8, "learning_rate": 2e-3}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hub, "fetch", lambda _, name: shallow_hub / name)
        return {
            name: train("text-similarity", zoo, name, data, Options(architecture=name, **brisk))
            for name in ("english", "bow")
        }


@pytest.fixture(scope="module", params=["english", "bow"])
def version(request, versions):
    return versions[request.param]


@pytest.fixture(scope="module")
def predictor(version):
    return Predictor.open(version)


def compiled(version):
    return version.manifest().signatures["serving_default"].compiled


def test_fitting_is_kept_and_the_version_is_complete(version):
    manifest = version.manifest()
    assert next(iter(manifest.metrics)) == "spearman"
    assert "kept 0" not in manifest.provenance["epochs"]
    assert compiled(version)
    report = (version.extras / REPORT).read_text(encoding="utf-8")
    assert all(it in report for it in ("Predicted against true", "Worst pairs", "Learning curves"))
    assert list(version.path.parent.glob("logs/*/validation/events.*"))


def test_the_fitted_weights_are_the_ones_served(version, data):
    # Unfitted, the shallow encoder scores about 0.65 on these pairs, and `bow` 0.85.
    assert evaluate(version, data)["spearman"] > {"english": 0.75, "bow": 0.95}[version.model]


def test_a_score_is_the_same_to_the_bit_alone_and_in_a_batch(predictor):
    pairs = [*PAIRS[:60], ("Owls hunt. " * 200, "An owl."), ("🙂", "")]
    alone = [predictor.predict(raw_inputs(pair))["score"][0] for pair in pairs]
    assert predictor.predict(raw_inputs(*pairs))["score"].tolist() == alone


def test_a_row_is_the_same_to_the_bit_in_a_block_of_any_size(version):
    path = version.extras / compiled(version).file
    token_ids = np.random.default_rng(0).integers(1000, 9000, (21, 12), np.int32)
    singly = LiteRtEngine(path, 1).run({"token_ids": token_ids})["embedding"]
    engine = LiteRtEngine(path, 16)
    for rows in (2, 5, 16, 21):
        blocked = engine.run({"token_ids": token_ids[:rows]})["embedding"]
        np.testing.assert_array_equal(blocked, singly[:rows])


def test_padding_changes_nothing(predictor):
    plain, padded = (
        predictor.run({"token_ids": np.array([[101, 4937, 102] + [0] * extra], np.int32)})
        for extra in (0, 9)
    )
    np.testing.assert_allclose(padded["embedding"], plain["embedding"], atol=0.02)


@pytest.mark.parametrize("token", [-1, 1 << 20])
def test_both_engines_refuse_an_id_out_of_range(version, predictor, token):
    inputs = {"token_ids": np.array([[101, token, 102]], np.int32)}
    with pytest.raises(InvalidInput):
        predictor.run(inputs)
    with pytest.raises(InvalidInput):
        TensorFlowEngine(version.path).run("serving_default", inputs)


def test_the_saved_model_is_the_size_of_its_weights(versions, shallow_hub):
    saved = sum(file.stat().st_size for file in (versions["english"].path / "variables").iterdir())
    assert saved < 1.01 * (shallow_hub / "model.safetensors").stat().st_size


def test_bow_counts_words_that_training_never_saw(versions):
    pairs = [("quokka", "quokkas"), ("quokka", "axolotl"), ("quokka axolotl", "quokka narwhal")]
    scores = Predictor.open(versions["bow"]).predict(raw_inputs(*pairs))["score"]
    np.testing.assert_allclose(scores, [1, 0, 0.5], atol=1e-6)


def test_bow_keeps_long_unrelated_texts_apart(versions):
    pair = [" ".join(f"{word}{index}" for index in range(5000)) for word in ("owl", "goat")]
    assert abs(Predictor.open(versions["bow"]).predict(raw_inputs(pair))["score"][0]) < 0.1


def test_evaluation_skips_a_few_unreadable_pairs_but_not_most(versions, tmp_path):
    foreign = [("一只猫", "一只狗", 1), ("猫", "猫", 4)]
    clean, few, most = (
        write_rows(tmp_path / f"{index}.csv", rows)
        for index, rows in enumerate([PAIRS, PAIRS + foreign, PAIRS[:1] + foreign])
    )
    assert evaluate(versions["bow"], few) == evaluate(versions["bow"], clean)
    with pytest.raises(InvalidInput, match=r"2 of 3 test pairs.*only English"):
        evaluate(versions["bow"], most)


@pytest.fixture
def fit(shallow_hub, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "fetch", lambda _, name: shallow_hub / name)

    def fit(path, **choices):
        options = Options(architecture="english", **choices)
        return JOB.fit(JOB.read(path, options), options, tmp_path / "logs").recipe.weights

    return fit


def test_no_epochs_means_no_weights(fit, data):
    assert fit(data, epochs=0) == {}


def test_tuning_that_harms_validation_is_dropped(fit, tmp_path):
    write_rows(tmp_path / "train.csv", [(a, b, -score) for a, b, score in PAIRS[:100]])
    write_rows(tmp_path / "dev.csv", PAIRS[100:])
    assert fit(tmp_path, epochs=1, learning_rate=1e-3) == {}


def test_tuning_repeats_exactly_whatever_the_scale_of_the_scores(fit, data, tmp_path):
    rescaled = write_rows(tmp_path / "percent.csv", [(a, b, 25 * it) for a, b, it in PAIRS])
    first, second = fit(data, epochs=1), fit(rescaled, epochs=1)
    assert first
    np.testing.assert_equal(first, second)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("architecture", "epochs", "targets"),
    [
        ("bow", None, {"spearman": 0.68}),
        ("english", 0, {"spearman": 0.81}),
        ("multilingual", 0, {"spearman": 0.84, "spearman_stsb-zh-test": 0.80}),
    ],
)
def test_quality_on_the_sts_benchmark(real_data, tmp_path, architecture, epochs, targets):
    options = Options(architecture=architecture, epochs=epochs)
    version = train("text-similarity", Zoo(tmp_path), "text", real_data / "stsb", options)
    for metric, target in targets.items():
        assert version.manifest().metrics[metric] >= target
    assert compiled(version).precision == ("float32" if architecture == "bow" else "int8")
