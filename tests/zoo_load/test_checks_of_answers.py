import numpy as np
import pytest
from msgspec.structs import replace

from zoo_load.checks import Checker, WrongAnswer, agrees
from zoo_load.dialects.base import Answer
from zoo_load.subjects import Subject
from zooserve.tensors import STRING, Signature, TensorSpec, strings

OUTPUTS = {"label": TensorSpec(STRING, (-1,)), "probabilities": TensorSpec("float32", (-1, 2))}
PETS = Subject("pets", Signature({}, OUTPUTS), "1", "photo", ("cat", "dog"))


def answer(label, *rows, version="1", site=""):
    outputs = {"label": strings([label]), "probabilities": np.array(rows, "float32")}
    return Answer(outputs, version, site=site)


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        (answer("cat", [np.nan, 0]), "not finite"),
        (answer("cat", [1, 0, 0]), r"float32 \[1, 3\], not float32 \[n,2\]"),
        (answer("cat", [1, 0], [1, 0]), "2 rows"),
        (answer("cat", [0, 1]), "'dog' is the likeliest"),
        (answer("bird", [1, 0]), "the label is 'bird'"),
        (Answer({}, "1"), "'label' is missing"),
    ],
)
def test_a_wrong_answer_is_named(wrong, complaint):
    with pytest.raises(WrongAnswer, match=complaint):
        Checker(PETS).check(wrong, None)


def test_one_version_must_give_one_input_one_answer():
    checker, other = Checker(PETS), answer("cat", [0.6, 0.4])
    checker.check(answer("cat", [0.9, 0.1]), 0)
    checker.check(answer("cat", [0.90001, 0.09999]), 0)
    checker.check(other, 1)
    checker.check(answer("bird", [0, 0, 1], version="2"), 0)
    checker.check(answer("cat", [0.6, 0.4], site="cloud"), 0)
    with pytest.raises(WrongAnswer, match="two values of 'probabilities'"):
        checker.check(other, 0)

    random = Checker(replace(PETS, repeatable=False))
    random.check(answer("cat", [0.9, 0.1]), 0)
    random.check(other, 0)


def test_the_data_gives_a_label_a_class_number_or_a_value():
    scores = {"y": np.array([[0.1, 0.9]])}
    assert agrees(answer("cat", [1, 0]).outputs, {"label": strings(["cat"])})
    assert not agrees(answer("cat", [1, 0]).outputs, {"label": strings(["dog"])})
    assert [agrees(scores, {"labels": np.array([it])}) for it in (0, 1)] == [False, True]
    assert [agrees(scores, {"y": np.array([[0.1, it]])}) for it in (0.8, 0.901)] == [False, True]
