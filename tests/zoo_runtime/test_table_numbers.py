import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_runtime.tables import is_gap, is_number, parse_numbers
from zooserve.errors import InvalidInput


def parse(*cells, usual=""):
    return parse_numbers(cells, lambda row: f"row {row}", lambda: set(usual)).tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "-2.5", "+.5", "3.", "1e3", "1.5E-2"], [1, -2.5, 0.5, 3, 1000, 0.015]),
        (["1,5", "2", "1,234"], [1.5, 2, 1.234]),
        (["1.5", "1,234"], [1.5, 1234]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234,5", "1 234,5", "1\u202f234"], [1234.5, 1234.5, 1234]),
        (["1'234.50", "12,34,567"], [1234.5, 1234567]),
        (["$39,343", "-$5", "$-5", "($5)", "7"], [39343, -5, -5, -5, 7]),
        (["39.343 €", "€ 5"], [39343, 5]),
        (["EUR 5", "6 EUR"], [5, 6]),
        (["5%", "12,5 %", "0"], [5, 12.5, 0]),
        (["３２", "−４"], [32, -4]),
        (["1700000000.125"], [1700000000.125]),
    ],
)
def test_spellings(cells, expected):
    assert parse(*cells) == expected


def test_gaps_become_nan():
    assert np.isnan(parse("", " ", "NA", "n/a", "#N/A", "NULL", "-", "–", "?")).all()


@pytest.mark.parametrize(
    "cell",
    [
        "NaN",
        "inf",
        "1e999",
        "#DIV/0!",
        "about 3",
        "90k",
        "1_000",
        "1,2,3",
        "1.2.2024",
        "12 34",
        "10²",
        "(5",
        "--5",
        "$5%",
        "2024-01-02",
        "1\n2",
    ],
)
def test_what_is_no_finite_number_is_named(cell):
    with pytest.raises(InvalidInput, match=r"row 1: .* is not a finite number"):
        parse("1", cell)


@pytest.mark.parametrize("cell", ["1,234", "1.234", "$1.234"])
def test_a_separator_that_could_be_either_is_not_guessed(cell):
    with pytest.raises(InvalidInput, match=r"row 1: '.*234' could have a decimal mark"):
        parse("7", cell)


def test_the_rest_of_the_file_settles_only_what_the_column_leaves_open():
    assert parse("1,234", usual=".") == [1234]
    assert parse("1,234", usual=",") == [1.234]
    assert parse("1,234", "1,5", usual=".") == [1.234, 1.5]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [(["1.5", "2,5"], "decimal mark"), (["$5", "€6"], r"not in \$"), (["5%", "0.5"], "not in %")],
)
def test_a_column_that_mixes_conventions_is_refused(cells, cause):
    with pytest.raises(InvalidInput, match=f"row 1: .*{cause}"):
        parse(*cells)


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1),
    st.sampled_from([",.", ".,", " ,", "\xa0,", "'."]),
    st.sampled_from(["{}", "${}", "{} €", "CHF {}"]),
)
def test_amounts_survive_any_locale(cents, marks, style):
    cells = [style.format(f"{n / 100:,.2f}".translate(str.maketrans(",.", marks))) for n in cents]
    assert parse(*cells) == [n / 100 for n in cents]


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_what_python_writes_is_read_exactly(values):
    assert parse(*map(repr, values), usual=".") == values


@given(st.text("0123456789.,' -+()eE$€%\xa0\u3000\n٣", max_size=7))
def test_any_cell_is_a_number_a_gap_or_refused(cell):
    try:
        (value,) = parse(cell, usual=".")
    except InvalidInput:
        assert not is_gap(cell)
    else:
        assert is_gap(cell) if np.isnan(value) else is_number(cell)
