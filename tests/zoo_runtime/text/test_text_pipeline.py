from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.sentence_pairs import raw_inputs
from zoo_runtime.pipelines.text import TextPipeline
from zoo_store.steps.text import TextStep
from zooserve.errors import InvalidInput

PIPELINE = TextPipeline(TextStep(tokenizer="stems", window=6), Path())
TEXTS = st.lists(st.sampled_from(["owl", "goat.", "the", "zebra", "🙂", " "]), max_size=20).map(
    " ".join
)


def embed(token_ids):
    """A stand-in model that is swayed by padding, to show if that ever varies."""
    return np.sin(token_ids[..., None] * np.arange(1, 65) + 1).mean(axis=1).astype(np.float32)


def predict(*pairs):
    calls, finish = PIPELINE.prepare(raw_inputs(*pairs))
    return finish([{"embedding": embed(call["token_ids"])} for call in calls])


@given(st.lists(st.tuples(TEXTS, TEXTS), min_size=1, max_size=8))
def test_a_score_is_symmetric_and_never_depends_on_the_other_rows(pairs):
    together = predict(*pairs)["score"]
    assert together.dtype == np.float32
    assert together.tolist() == [predict((b, a))["score"][0] for a, b in pairs]
    assert np.abs(together).max() <= 1


def test_a_repeated_text_is_embedded_once_and_like_lengths_share_a_call():
    inputs = raw_inputs(("owl", "red goat"), ("red goat", "owl"), ("owl", "one two 3 4 five"))
    assert [call["token_ids"].shape for call in PIPELINE.prepare(inputs).calls] == [(2, 4), (1, 8)]


def test_long_texts_that_differ_only_at_the_end_differ_and_say_how_they_were_read():
    start = "Owls hunt mice. " * 4
    result = predict((start + "Taxes rose.", start + "Rain fell."), ("owl", "owls"))
    assert result["score"][0] < 0.99
    assert b"'a' has 14 tokens, and was read as the average of 3 parts" in result["notes"][0]
    assert result["notes"][1] == b""


def test_there_are_no_notes_when_there_is_nothing_to_say():
    assert predict(("owl", "owls")).keys() == {"score"}


@pytest.mark.parametrize(
    ("a", "b", "score"), [("", "", 1), ("", " \n", 1), ("", "owl", 0), ("???", "!!!", 0)]
)
def test_a_text_with_no_words_is_only_like_itself(a, b, score):
    result = predict((a, b))
    assert result["score"].tolist() == [score]
    assert b"'a' has no words" in result["notes"][0]


def test_bad_bytes_are_refused_by_input_and_row():
    with pytest.raises(InvalidInput, match=r"input 'b', row 1, is not UTF-8 text: .* at byte 3"):
        predict(("owl", "owl"), ("owl", b"caf\xe9 au lait"))


def test_only_small_requests_are_quick():
    assert PIPELINE.is_quick(raw_inputs(("An owl hunts.", "A goat eats.")))
    assert not PIPELINE.is_quick(raw_inputs(("owl " * 1000, "")))
    assert not PIPELINE.is_quick(raw_inputs(*[("a", "b")] * 100))
