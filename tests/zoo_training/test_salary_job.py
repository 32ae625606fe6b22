import numpy as np
import pytest

from tests.support.tables import staff, write_table
from zoo_runtime.pipelines.table import TablePipeline
from zoo_runtime.predictor import Predictor
from zoo_store.version import REPORT
from zoo_store.zoo import Zoo
from zoo_training.job import Options
from zoo_training.jobs.salary import JOB
from zoo_training.jobs.salary.model import predict
from zoo_training.runner import evaluate, train
from zoo_training.starter_cards import read_card
from zooserve.errors import FailedPrecondition, InvalidInput
from zooserve.tensors import NOTES, strings

RANDOM = np.random.default_rng(0)
X, Z = RANDOM.uniform(0, 10, (2, 300))
NOISE = RANDOM.normal(0, 1, 300)


@pytest.fixture
def fit(tmp_path):
    def fit(table, architecture="auto", **settings):
        path = write_table(tmp_path / "table.csv", table) if isinstance(table, dict) else table
        options = Options(architecture=architecture, **settings)
        return JOB.fit(JOB.read(path, options), options, tmp_path / "logs").recipe

    return fit


def answers(recipe, **inputs):
    tensors = {name: np.asarray(values) for name, values in inputs.items()}
    (call,), finish = TablePipeline(recipe.preprocessing).prepare(tensors)
    return finish([{"prediction": predict(recipe.weights, call["features"])}])["prediction"]


@pytest.mark.parametrize(
    ("columns", "architecture"),
    [
        ({"x": X, "y": 3 * X + NOISE}, "linear"),
        ({"x": X, "y": X**2 + NOISE}, "polynomial"),
        ({"x": X[:12], "y": X[:12] ** 2 + NOISE[:12] / 5}, "polynomial"),
        ({"x": X, "kind": np.where(Z > 5, "up", "down"), "y": X * np.sign(Z - 5) + NOISE}, "mlp"),
    ],
)
def test_auto_picks_the_simplest_model_that_fits(fit, columns, architecture):
    assert fit(columns).architecture == architecture


def test_a_line_is_least_squares_on_all_rows_with_their_repeats(fit):
    x, y = (np.r_[values[:30], values[:8]] for values in (X, 50 + 3 * X + 3 * NOISE))
    expected = np.polyval(np.polyfit(x, y, 1), [0, 25])
    assert answers(fit({"x": x, "y": y}), x=[0, 25]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("architecture", ["polynomial", "mlp"])
def test_a_curve_goes_on_in_a_straight_line(fit, architecture):
    y = 15 * X**2 - X**3 + NOISE
    recipe = fit({"x": X, "y": y}, architecture)
    assert answers(recipe, x=[2, 5, 8]) == pytest.approx([52, 250, 448], abs=6)
    slope = np.polyfit(X, y, 1)[0]
    for beyond in (X.max() + np.arange(4) * 10, X.min() - np.arange(4)[::-1] * 10):
        assert np.diff(answers(recipe, x=beyond)) == pytest.approx(10 * slope, rel=1e-3)


def test_a_seed_repeats_a_network(fit):
    columns = {"x": X, "y": X**2 + NOISE}
    first, again, other = (
        answers(fit(columns, "mlp", epochs=3, optimizer="sgd", seed=seed), x=X)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_timestamps_keep_their_precision(fit):
    recipe = fit({"start": 1.7e9 + X, "end": 1.7e9 + 2 * X + NOISE / 100}, "linear")
    assert answers(recipe, start=[1.7e9 + 4])[0] - 1.7e9 == pytest.approx(8, abs=0.01)


def test_the_smallest_table_trains(fit):
    assert answers(fit({"x": [1, 2, 3, 4, 5], "y": [2, 4, 6, 8, 10]}), x=[6]) == pytest.approx(12)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"architecture": "polynomial", "drop": ("Years",)}, "needs a numeric or --ordered column"),
        ({"architecture": "mlp", "optimizer": "rmsprop"}, "adam or sgd"),
        ({"architecture": "mlp", "optimizer": "sgd", "learning_rate": 1e6}, "diverged"),
    ],
)
def test_settings_that_cannot_work_are_refused(fit, settings, message):
    with pytest.raises(InvalidInput, match=message):
        fit(staff(), **settings)


@pytest.mark.parametrize("source", ["starter", 0, 1, 2, 3])
def test_the_real_salary_model_is_least_squares(real_data, fit, source):
    path = real_data / "salary/Salary.csv"
    recipe = read_card("salary")[1] if source == "starter" else fit(path, seed=source)
    line = np.polyfit(*np.loadtxt(path, delimiter=",", skiprows=1).T, 1)
    years = np.linspace(0, 40, 41)
    assert recipe.architecture == "linear"
    assert answers(recipe, YearsExperience=years) == pytest.approx(
        np.polyval(line, years), rel=1e-3
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("salary")


@pytest.fixture(scope="module")
def version(folder):
    """An mlp over an open-ended column, which uses every part of the graph."""
    columns = staff()
    columns["Years"][:3] = ["", "NA", ""]
    path = write_table(folder / "staff.csv", columns)
    options = Options(architecture="mlp", ordered=("Grade=low,mid,high",))
    return train("salary", Zoo(folder / "zoo"), "pay", path, options)


def test_a_version_is_served_from_a_float32_copy(version):
    served = version.manifest().signatures["serving_default"]
    assert served.compiled.precision == "float32"
    assert str(served.signature.outputs["prediction"]) == "float32 [n]"


def test_a_version_predicts_and_explains(version):
    reply = Predictor.open(version).predict(
        {
            "Years": np.array([10, 10, 10, 40]),
            "Grade": strings(["MID"] * 4),
            "Title": strings(["Role 3", "Astronaut", "Rare job 5", "Role 3"]),
        }
    )
    assert reply["prediction"] == pytest.approx([68_000, 68_000, 68_000, 158_000], rel=0.04)
    assert reply["prediction"][1] == reply["prediction"][2]
    kinds = [note.partition(b":")[0] for note in reply[NOTES]]
    assert kinds == [b"", b"other", b"other", b"extrapolated"]


def test_a_version_is_scored_on_held_out_rows_and_on_request(version, folder):
    metrics = version.manifest().metrics
    assert 1500 < metrics["rmse"] < 8000
    assert evaluate(version, folder / "staff.csv")["rmse"] == metrics["rmse_all_rows"]


def test_a_version_has_a_report_and_logs(version, folder):
    report = (version.extras / REPORT).read_text()
    for part in ("The fit", "Residuals", "model complexity", "Learning curves", "3 gap(s)"):
        assert part in report
    assert "fitted again on all rows" in report
    assert list((folder / "zoo/pay/logs").rglob("events.out.tfevents.*"))


def test_a_version_refuses_a_successor_with_other_columns(version, folder):
    options = Options(architecture="linear", drop=("Title",))
    with pytest.raises(FailedPrecondition, match="--name"):
        train("salary", Zoo(folder / "zoo"), version.model, folder / "staff.csv", options)
