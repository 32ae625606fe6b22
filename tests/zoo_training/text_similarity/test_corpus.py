import pytest

from tests.support.sentence_pairs import scored_pairs, write_rows
from zoo_training.jobs.text_similarity.corpus import read_corpus, read_tests
from zoo_training.jobs.text_similarity.pairs import read_pairs
from zooserve.errors import InvalidInput

PAIRS = [('She said "no", twice.', "42", 2.5), *scored_pairs(19)]
HEADER = ("sentence1", "sentence2", "score")
NUMBERED = [(index, *pair) for index, pair in enumerate(PAIRS)]


@pytest.mark.parametrize(
    ("rows", "delimiter"),
    [
        (PAIRS, ","),
        ([HEADER, *PAIRS], "\t"),
        ([("Exported pairs",), (), *PAIRS], ","),
        ([("Exported pairs",), ("Left", "Right", "Rating"), *PAIRS], ","),
        ([(score, a, b) for a, b, score in PAIRS], ","),
        ([(a, b, str(score).replace(".", ",")) for a, b, score in PAIRS], ";"),
        (NUMBERED, ","),
        ([("", *HEADER), *NUMBERED], ","),
        ([("genre", "year", "Text A", "Text B", "Label")] + [("x", 2, *it) for it in PAIRS], ","),
    ],
)
def test_layouts_read_alike(tmp_path, rows, delimiter):
    assert read_pairs(write_rows(tmp_path / "pairs.csv", rows, delimiter=delimiter)) == PAIRS


def test_incomplete_rows_are_skipped_and_counted(tmp_path, capsys):
    rows = [*PAIRS, ("An owl.", "", 1), ("An owl.", "A goat.", "n/a")]
    assert read_pairs(write_rows(tmp_path / "pairs.csv", rows)) == PAIRS
    assert "skipped 2 of 22 rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([pair[:2] for pair in PAIRS], "no rows of two texts and a score"),
        ([HEADER], "no rows of two texts and a score"),
        ([*PAIRS, ("An owl.", "A goat.", "high")], "line 21.*'high' is not a finite number"),
        ([("An owl.", "A goat.", "high"), *PAIRS], "line 1,.*'high' is not a finite number"),
        ([*PAIRS, ("An owl", "hunting.", "A goat.", 1)], "line 21 has 4 field"),
        ([(*pair, 1.5) for pair in PAIRS], "which column holds the score"),
        ([("news", *pair) for pair in PAIRS], "which two columns hold the texts"),
        ([(a, b, 1) for a, b, _ in PAIRS], "two different scores"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, rows, message):
    with pytest.raises(InvalidInput, match=message):
        read_pairs(write_rows(tmp_path / "pairs.csv", rows))


def test_one_file_is_split_64_16_20_and_no_pair_is_in_two_parts(tmp_path):
    pairs = [(f"Owl {index}", f"Goat {index}", index % 5) for index in range(100)]
    path = write_rows(tmp_path / "pairs.csv", pairs + [(b, a, score) for a, b, score in pairs])
    corpus = read_corpus(path, seed=1)
    parts = [corpus.train, corpus.validation, corpus.tests.main]
    assert [len(part) for part in parts] == [128, 32, 40]
    assert sum(len({pair.a for pair in part}) for part in parts) == 200
    assert corpus == read_corpus(path, seed=1) != read_corpus(path, seed=2)
    assert len(read_tests(path).main) == 200


def test_too_few_pairs_are_refused(tmp_path):
    with pytest.raises(InvalidInput, match="too few"):
        read_corpus(write_rows(tmp_path / "pairs.csv", PAIRS[:5]), seed=0)


def write_folder(folder, *names):
    files = {name: scored_pairs(30, seed) for seed, name in enumerate(names)}
    for name, pairs in files.items():
        write_rows(folder / f"{name}.csv", pairs)
    return files


def test_a_folder_is_tested_on_the_file_that_belongs_to_its_training_file(tmp_path):
    files = write_folder(tmp_path, "de-test", "en-dev", "en-test", "en-train")
    corpus = read_corpus(tmp_path, seed=0)
    assert (corpus.train, corpus.validation) == (files["en-train"], files["en-dev"])
    assert corpus.tests.main == files["en-test"]
    assert corpus.tests.others == {"de-test": files["de-test"]}
    assert read_tests(tmp_path) == corpus.tests


def test_a_missing_validation_part_comes_from_the_training_file(tmp_path):
    files = write_folder(tmp_path, "train", "test")
    corpus = read_corpus(tmp_path, seed=0)
    assert sorted(corpus.train + corpus.validation) == sorted(files["train"])
    assert corpus.validation
    assert corpus.tests.main == files["test"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ((), "holds no .csv or .tsv file"),
        (("one", "two"), "is the train file"),
        (("de-train", "en-train"), "is the train file"),
        (("train", "de-test", "en-test"), "is the test file"),
    ],
)
def test_an_unclear_folder_is_refused(tmp_path, names, message):
    write_folder(tmp_path, *names)
    with pytest.raises(InvalidInput, match=message):
        read_corpus(tmp_path, seed=0)
