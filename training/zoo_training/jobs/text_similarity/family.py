"""What the job asks of each kind of model."""

from typing import Protocol

import numpy as np

from zoo_runtime.pipelines.text import TOKEN_IDS
from zoo_runtime.text.base import Tokenizer
from zoo_store.steps.text import TextStep
from zoo_training.job import Graph, Options
from zoo_training.jobs.text_similarity.examples import Example
from zoo_training.jobs.text_similarity.learning import Learning
from zooserve.tensors import ANY_SIZE, Tensors, TensorSpec

INPUTS = {TOKEN_IDS: TensorSpec("int32", (ANY_SIZE, ANY_SIZE))}


class Family(Protocol):
    @property
    def step(self) -> TextStep: ...

    @property
    def gains_from_int8(self) -> bool: ...

    def tokenizer(self) -> Tokenizer: ...

    def fit(
        self, train: list[Example], validation: list[Example], options: Options, learning: Learning
    ) -> dict[str, str]:
        """Record each epoch in `learning`, from 0 on, and return the settings that were used."""

    def build(self, weights: Tensors) -> Graph: ...


def check_inputs(tokenizer: Tokenizer) -> list[Tensors]:
    """A typical sentence, a long text, and a padded batch."""
    typical, short = (
        tokenizer.opening + tokenizer.encode(text).ids + tokenizer.closing
        for text in ("The keeper feeds the young giraffes before the zoo opens.", "Owls hunt.")
    )
    padded = short + [tokenizer.padding_id] * (len(typical) - len(short))
    batches = ([typical], [typical * 6], [padded, typical[::-1]])
    return [{TOKEN_IDS: np.array(batch, np.int32)} for batch in batches]
