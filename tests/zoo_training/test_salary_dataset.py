import numpy as np
import pytest

from tests.support.tables import staff, write_table
from zoo_training.job import Options
from zoo_training.jobs.salary.dataset import read_dataset
from zooserve.errors import InvalidInput

STAFF = staff()
PAY = np.array(STAFF["Pay"])


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        path = write_table(tmp_path / "table.csv", columns)
        return read_dataset(path, Options(architecture="auto", **options))

    return read


def described(data):
    return {column.name: column for column in data.describe(data.distinct).columns}


def test_the_default_target_is_a_stated_choice(read):
    data = read(STAFF)
    assert data.target.name == "Pay"
    assert "'Pay', chosen as the last column of numbers" in data.remarks[0]
    assert read({"SALARY": PAY, "Years": STAFF["Years"]}).target.name == "SALARY"


def test_flags_name_columns_loosely(read):
    data = read(STAFF, target="years", drop=("TITLE",))
    assert (data.target.name, list(described(data))) == ("Years", ["Grade", "Pay"])


def test_short_lists_are_closed_and_rare_values_stay_out_of_the_manifest(read):
    columns = described(read(STAFF))
    assert (columns["Grade"].values, columns["Grade"].open_ended) == (("high", "low", "mid"), False)
    assert columns["Title"].open_ended
    assert {title.split()[0] for title in columns["Title"].values} == {"Role"}


@pytest.mark.parametrize(
    ("grades", "flag"),
    [
        (("low", "mid", "high"), "grade"),
        (("high", "a, b", "low"), 'Grade=high, "a, b",low'),
        (("1. School", "2. College", "10. Doctor"), "Grade"),
        (("<5", "5-10", "10+"), "Grade"),
        (("1", "2", "3+"), "Grade"),
    ],
)
def test_ordered_categories_get_their_order(read, grades, flag):
    renamed = dict(zip(("low", "mid", "high"), grades, strict=True))
    data = read(STAFF | {"Grade": [renamed[each] for each in STAFF["Grade"]]}, ordered=(flag,))
    column = described(data)["Grade"]
    assert (column.ordered, column.values) == (True, grades)


def test_useless_columns_are_left_out_and_a_counter_with_meaning_is_not(read):
    count = range(len(PAY))
    extra = {
        "": count,
        "EmployeeID": count,
        "Name": [f"Person {row}" for row in count],
        "Region": ["North"] * len(PAY),
        "Year": [2024] * len(PAY),
        "Remark": [""] * len(PAY),
        "Day": count,
    }
    data = read(extra | STAFF)
    assert list(described(data)) == ["Day", "Years", "Grade", "Title"]
    assert sum(remark.startswith("Left out") for remark in data.remarks) == 6


def test_gaps_are_counted(read):
    gaps = {"Years": ["", "n/a", *STAFF["Years"][2:]], "Pay": [*PAY[:-1], "NA"]}
    data = read(STAFF | gaps)
    assert "Filled 2 gap(s) in 'Years'." in data.remarks
    assert any(remark.startswith("Skipped 1 row") for remark in data.remarks)
    assert described(data)["Years"].flags_gaps


def test_copies_of_a_row_stay_on_one_side_of_the_split(read):
    data = read(
        {name: values * 2 for name, values in STAFF.items()} | {"id": range(400)}, target="Pay"
    )
    assert (len(data.development), len(data.test), len(data.rows)) == (160, 40, 400)
    assert not set(data.development % 200) & set(data.test % 200)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("logwage", np.log(PAY).round(2)),
        ("Monthly", (PAY / 12).round()),
        ("Tax", np.sqrt(PAY)),
        ("Rank", (-PAY).argsort().argsort()),
        ("Pay band", np.where(np.median(PAY) < PAY, "upper", "lower")),
    ],
)
def test_a_column_that_gives_the_target_away_is_refused(read, name, values):
    with pytest.raises(InvalidInput, match=f"'{name}' gives the target 'Pay' away.*--drop"):
        read({name: values} | STAFF)


def test_a_strong_predictor_is_no_leak(read):
    offer = PAY + np.random.default_rng(1).normal(0, 400, len(PAY))
    assert "Offer" in described(read({"Offer": offer} | STAFF))
    assert "C" in described(read({"C": range(40), "F": np.arange(40) * 1.8 + 32}))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (STAFF, {"target": "Bonus"}, "no column 'Bonus'; its columns are 'Years'"),
        (STAFF, {"drop": ("Bonus",)}, "no column 'Bonus'"),
        (STAFF, {"target": "Grade"}, "line 2, column 'Grade': '.*' is not a finite number"),
        (STAFF, {"target": "Pay", "drop": ("pay",)}, "is the target"),
        (STAFF, {"drop": ("Years", "Grade", "Title")}, "no column to predict from"),
        (STAFF, {"drop": ("Years", "Pay")}, "no column of numbers"),
        (STAFF, {"ordered": ("Grade=low,high",)}, "'mid' is not in --ordered"),
        (STAFF, {"ordered": ("Grade=low,LOW",)}, "empty or repeated"),
        (STAFF, {"ordered": ("Pay",)}, "dropped or the target"),
        (STAFF | {"Years": ["inf", *STAFF["Years"][1:]]}, {}, "line 2, column 'Years': 'inf'"),
        (STAFF | {"Years": [f"{y} yrs" for y in STAFF["Years"]]}, {}, "number with a unit"),
        (STAFF | {"Pay": PAY * 1e30}, {}, "past the limit"),
        (STAFF | {"Pay": PAY * 0}, {}, "same value in every row"),
        ({"x": [1, 2, 3], "y": [2, 1, 4]}, {}, "needs at least 5"),
    ],
)
def test_bad_data_or_flags_are_refused_with_the_cause(read, columns, options, message):
    with pytest.raises(InvalidInput, match=message):
        read(columns, **options)


def test_real_tables(real_data):
    options = Options(architecture="auto")
    with pytest.raises(InvalidInput, match="'logwage' gives the target 'wage' away"):
        read_dataset(real_data / "salary/Wage.csv", options)
    data = read_dataset(real_data / "salary/Salary Data.csv", options)
    assert (len(data.rows), len(data.distinct)) == (373, 324)
