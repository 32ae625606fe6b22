import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_runtime.pipelines import table
from zoo_runtime.pipelines.table import TablePipeline
from zoo_store.steps.table import CategoryColumn, NumberColumn, TableStep
from zooserve.errors import InvalidInput, ResourceExhausted
from zooserve.tensors import NOTES, strings

YEARS = NumberColumn(name="Years", mean=5, spread=2, low=1, high=11, fill=3, flags_gaps=True)
PIPELINE = TablePipeline(
    TableStep(
        columns=(
            YEARS,
            CategoryColumn(
                name="Degree", values=("BSc", "Master's", "PhD"), fill="BSc", ordered=True
            ),
            CategoryColumn(name="Site", values=("Köln", "Oslo"), fill="Oslo"),
            CategoryColumn(name="Title", values=("Chef",), fill=None, open_ended=True),
        )
    )
)


def row(**changes):
    values = {"Years": 7, "Degree": "PhD", "Site": "Köln", "Title": "Chef"} | changes
    return {
        name: strings([value]) if isinstance(value, str) else np.array([value])
        for name, value in values.items()
    }


def run(inputs, pipeline=PIPELINE):
    """The features, and the reply of a model that predicts its first feature."""
    (call,), finish = pipeline.prepare(inputs)
    return call["features"].tolist(), finish([{"prediction": call["features"][:, 0]}])


def test_each_column_is_an_input_and_an_ordinary_row_has_no_notes():
    dtypes = {name: spec.dtype for name, spec in PIPELINE.signature.inputs.items()}
    assert dtypes == {"Years": "float64", "Degree": "string", "Site": "string", "Title": "string"}
    features, reply = run(row())
    assert features == [[1, 0, 1, 1, 0, 1, 0]]
    assert reply.keys() == PIPELINE.signature.outputs.keys() == {"prediction"}


@pytest.mark.parametrize("years", [np.uint8(7), np.float32(7), "7", " 7.000 ", "7,0", "$7"])
def test_a_number_may_come_in_any_form(years):
    assert run(row(Years=years))[0] == run(row())[0]


def test_categories_ignore_case_spaces_and_typography():
    features, reply = run(row(Degree=" MASTER’S", Site="ko\u0308ln.", Title="chef\xa0"))
    assert features == run(row(Degree="Master's"))[0]
    assert NOTES not in reply


@pytest.mark.parametrize(
    ("changes", "features", "note"),
    [
        (
            {"Years": 41},
            [18, 0, 1, 1, 0, 1, 0],
            "extrapolated: Years 41 is far outside the training range 1 to 11",
        ),
        ({"Years": "n/a"}, [-1, 1, 1, 1, 0, 1, 0], "gap: Years has no value, so the median 3 was"),
        ({"Site": ""}, [1, 0, 1, 0, 1, 1, 0], "gap: Site has no value, so the commonest, 'Oslo',"),
        ({"Title": "Pilot"}, [1, 0, 1, 1, 0, 0, 1], "other: Title 'Pilot' is rare or new"),
    ],
)
def test_the_reply_says_what_was_assumed(changes, features, note):
    found, reply = run(row(**changes))
    assert found == [features]
    assert reply[NOTES][0].decode().startswith(note)


def test_just_outside_the_range_is_not_extrapolated():
    assert NOTES not in run(row(Years=0))[1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Years": np.nan}, "input 'Years', row 0: nan is not a finite number"),
        ({"Years": "-inf"}, "input 'Years', row 0: '-inf' is not a finite number"),
        ({"Years": "many"}, "'many' is not a finite number"),
        ({"Years": "1,234"}, "could have a decimal mark"),
        ({"Years": 1e300}, "too far outside the training range"),
        ({"Site": "Rome"}, "input 'Site', row 0: 'Rome' is not one of 'Köln', 'Oslo'"),
        ({"Years": "", "Degree": "", "Site": "", "Title": ""}, "row 0 has no value in any input"),
    ],
)
def test_bad_values_are_named(changes, message):
    with pytest.raises(InvalidInput, match=message):
        PIPELINE.prepare(row(**changes))


def test_timestamps_keep_their_precision_both_ways():
    start = 1_700_000_000
    column = NumberColumn(name="t", mean=start, spread=1, low=start, high=start + 9, fill=start)
    pipeline = TablePipeline(TableStep(columns=(column,), target_offset=start))
    prediction = run({"t": np.array([start + 1.25])}, pipeline)[1]["prediction"]
    assert prediction.tolist() == [start + 1.25]
    assert prediction.dtype == pipeline.signature.outputs["prediction"].dtype


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(table, "MAX_FEATURE_VALUES", 70)
    with pytest.raises(ResourceExhausted, match="the limit is 10"):
        PIPELINE.prepare({name: tensor.repeat(11) for name, tensor in row().items()})


def test_only_small_requests_are_quick():
    assert PIPELINE.is_quick(row())
    assert not PIPELINE.is_quick(row(Title="x" * 100_000))
    assert not PIPELINE.is_quick({name: tensor.repeat(5000) for name, tensor in row().items()})


@given(
    st.lists(
        st.builds(
            row,
            Years=st.sampled_from(["", "2", "2,5", "1.234", "99"]),
            Site=st.sampled_from(["", "oslo", "Köln"]),
            Title=st.sampled_from(["Chef", ""]) | st.text(max_size=4),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_a_row_never_depends_on_its_neighbours(rows):
    features, reply = run({name: np.concatenate([each[name] for each in rows]) for name in row()})
    alone = [run(each) for each in rows]
    assert features == [found[0] for found, _ in alone]
    notes = [said.get(NOTES, [b""])[0] for _, said in alone]
    assert list(reply.get(NOTES, [b""] * len(rows))) == notes
