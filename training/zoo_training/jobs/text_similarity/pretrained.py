"""The sentence encoders that come from the hub."""

from dataclasses import dataclass

import msgspec
import tensorflow as tf
from safetensors import safe_open

from zoo_runtime.pipelines.text import EMBEDDING
from zoo_runtime.text import open_tokenizer
from zoo_runtime.text.base import Tokenizer
from zoo_store.steps.text import TextStep
from zoo_training import hub
from zoo_training.fitting import Schedule
from zoo_training.job import Graph, Options
from zoo_training.jobs.text_similarity.bert import Bert, Config
from zoo_training.jobs.text_similarity.examples import Example
from zoo_training.jobs.text_similarity.family import INPUTS, check_inputs
from zoo_training.jobs.text_similarity.learning import Learning
from zoo_training.jobs.text_similarity.tuning import tune
from zooserve.tensors import Tensors

SCHEDULE = Schedule(epochs=2, batch_size=32, learning_rate=1e-4)


@dataclass(frozen=True)
class Pretrained:
    repository: str
    step: TextStep
    gains_from_int8 = True

    def tokenizer(self) -> Tokenizer:
        return open_tokenizer(self.step, self._read)

    def fit(
        self, train: list[Example], validation: list[Example], options: Options, learning: Learning
    ) -> dict[str, str]:
        if options.epochs == 0:
            return {"backbone": self.repository}
        schedule = SCHEDULE.overridden_by(options)
        bert = self._load(self.tokenizer().padding_id, tuned={})
        tune(bert, train, validation, schedule, options.seed, learning)
        return {
            "backbone": self.repository,
            "batch size": str(schedule.batch_size),
            "learning rate": f"{schedule.learning_rate:g}",
            "optimizer": schedule.optimizer,
        }

    def build(self, weights: Tensors) -> Graph:
        assets: dict[str, bytes] = {}
        tokenizer = open_tokenizer(
            self.step, lambda name: assets.setdefault(name, self._read(name))
        )
        bert = self._load(tokenizer.padding_id, weights)
        return Graph(
            forward=lambda token_ids: {EMBEDDING: bert.embed(token_ids)},
            inputs=INPUTS,
            variables=list(bert.weights.values()),
            checks=check_inputs(tokenizer),
            assets=assets,
        )

    def _read(self, name: str) -> bytes:
        return hub.fetch(self.repository, name).read_bytes()

    def _load(self, padding_id: int, tuned: Tensors) -> Bert:
        """The hub's weights as variables, with `tuned` ones in place of their namesakes."""
        config = msgspec.json.decode(self._read("config.json"), type=Config)
        with safe_open(hub.fetch(self.repository, "model.safetensors"), "numpy") as file:
            weights = {
                name: tf.Variable(tuned[name] if name in tuned else file.get_tensor(name))
                for name in file.keys()  # noqa: SIM118 (it is not a mapping)
                if name.endswith((".weight", ".bias")) and not name.startswith("pooler.")
            }
        return Bert(config, weights, padding_id)


# Each window is the length that the model's makers chose, less its opening and closing tokens.
MULTILINGUAL = Pretrained(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    TextStep(tokenizer="sentencepiece", window=126),
)
ENGLISH = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2", TextStep(tokenizer="wordpiece", window=254)
)
