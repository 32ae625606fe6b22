import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from zoo_runtime.tables import read_inputs, read_records, read_table
from zooserve.errors import InvalidInput, NotFound
from zooserve.tensors import Signature, TensorSpec

NUMBER, TEXT = TensorSpec("float64", (-1,)), TensorSpec("string", (-1,))
CLEAN = "Years,Salary\n1.5,39343\n2,46205\n"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def save(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return path

    return save


def inputs(path, **specs):
    tensors = read_inputs(path, Signature(specs, {}))
    return {name: tensor.tolist() for name, tensor in tensors.items()}


SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "semicolons and decimal commas": "Years;Salary\n1,5;39.343\n2;46.205\n",
    "commas in every row": "Pay, 2024\nBy HR, Oslo\nYears;Salary\n1,5;39343\n2,0;46205\n",
    "sep line": "sep=:\nYears:Salary\n1.5:39343\n2:46205\n",
    "currency": 'Years,Salary\n1.5,"$39,343"\n2," $46,205.00 "\n',
    "quotes and spaces": '"Years", "Salary"\n"1.5", "39343"\n"2", "46205"\n',
    "header case and spaces": CLEAN.replace("Years,Salary", " YEARS ,sal ary"),
    "empty rows and columns": "\n,,,\n,Years,,Salary,\n\n,1.5,,39343,\n  \n,2,,46205,\n,,,\n",
    "title": "Salary\n\n" + CLEAN,
    "padded title": "Salaries by experience,\n" + CLEAN,
    "export details": "Exported,2024-01-02\nRows,2\n\n" + CLEAN,
    "group names": "Staff,Staff\n" + CLEAN,
    "an unnamed index": ",Years,Salary\n0,1.5,39343\n1,2,46205\n",
    "a row of totals": CLEAN + "Total,85548\n",
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
@pytest.mark.parametrize("expected", [(), ("Salary",), ("Years", "Salary")])
def test_a_table_reads_the_same_however_it_was_saved(saved, text, expected):
    table = read_table(saved(text), expected)
    assert table.numbers("Years").tolist() == [1.5, 2]
    assert table.numbers("Salary").tolist() == [39343, 46205]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("Years,Salary\n", "no rows below its header"),
        ("1.5,39343\n2,46205\n", "no header: line 1"),
        ("Age,Salary\n1,2\n", "no column 'Years'; its columns are 'Age', 'Salary'"),
        ("Years,years,Salary\n1,2,3\n", "2 columns named 'Years'"),
        (CLEAN + "\nnan,5\n", "line 5, column 'Years': 'nan' is not a finite number"),
        ("Years;Salary\n1;39.343\n", "line 2, column 'Salary': '39.343' could have"),
        ("Years,Salary\n1.5,39,343\n", "line 2 has 3 field.*put quotes"),
        ("Years,Salary,\n1.5,39,343,\n", "line 2 has 4 field"),
        (CLEAN + "3\n", "line 4 has 1 field"),
        (CLEAN + '3,"4\n5,6\n', "line 4 has a quote"),
        (CLEAN + "3," + "4" * 200_000, "line 4 .* more than 131,072 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_file_is_refused_with_its_cause(saved, text, message):
    with pytest.raises(InvalidInput, match=message):
        inputs(saved(text), Years=NUMBER, Salary=NUMBER)


def test_a_file_that_cannot_be_read_is_named(saved, tmp_path):
    with pytest.raises(InvalidInput, match="line 2 is not UTF-8"):
        read_table(saved("City,Pay\nKöln,5\n", "cp1252"))
    with pytest.raises(NotFound, match=r"absent\.csv"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InvalidInput, match="cannot read"):
        read_table(tmp_path)


def test_a_single_column_may_have_decimal_commas(saved):
    assert inputs(saved("Years\n1,5\n2\n3,25\n"), Years=NUMBER) == {"Years": [1.5, 2, 3.25]}


def test_a_comma_between_fields_implies_a_decimal_point(saved):
    found = inputs(saved('a,b\n1.234,"1,234"\n'), a=NUMBER, b=NUMBER)
    assert found == {"a": [1.234], "b": [1234]}


def test_inputs_are_matched_by_name_and_gaps_stay_empty(saved):
    path = saved("note;job_title;YEARS EXPERIENCE\nx; Chef ;1,5\ny;;n/a\n")
    assert inputs(path, YearsExperience=NUMBER, JobTitle=TEXT) == {
        "YearsExperience": [b"1.5", b""],
        "JobTitle": [b"Chef", b""],
    }


def test_text_inputs_are_left_as_written(saved):
    path = saved('Pairs\nA,B\n"Well, yes",NA\n\n1.50,你好\n')
    assert inputs(path, a=TEXT, b=TEXT) == {
        "a": [b"Well, yes", b"1.50"],
        "b": [b"NA", "你好".encode()],
    }


def test_records_know_the_line_they_start_on(saved):
    records = read_records(saved('a,b\n\n"two\nlines",c\nd,e\n'))
    assert list(records) == [(1, ["a", "b"]), (3, ["two\nlines", "c"]), (5, ["d", "e"])]


@pytest.mark.parametrize("rows", [[['"No", he said', "b"]], [['"open', "b"], ['shut"', "d"]]])
def test_quotes_may_be_plain_text_between_tabs(saved, rows):
    rows = [["first", "second"], *rows]
    assert read_records(saved("\n".join(map("\t".join, rows)))).rows == rows


@given(
    st.lists(
        st.lists(st.text('ab ,;|"é\n', max_size=6).map("x{}x".format), min_size=3, max_size=3),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from(",;\t|"),
)
def test_what_a_spreadsheet_writes_is_read_back(saved, rows, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["one", "two", "three"], *rows])
    assert read_records(saved(text.getvalue())).rows[1:] == rows


@given(st.text('ab1.,;\t" \n\0', max_size=30))
def test_any_text_gives_a_rectangle_or_a_message(saved, text):
    try:
        table = read_table(saved(text))
    except InvalidInput as error:
        assert "table.csv" in str(error)
    else:
        assert all(len(row) >= len(table.header) for row in table.body.rows)


@pytest.mark.parametrize(
    ("file", "count", "width"),
    [("stsb-en-train.csv", 5749, 3), ("stsb-zh-test.csv", 1379, 3), ("korsts-test.tsv", 1380, 7)],
)
def test_real_sentence_pairs(real_data, file, count, width):
    assert [len(row) for row in read_records(real_data / "stsb" / file).rows] == [width] * count
