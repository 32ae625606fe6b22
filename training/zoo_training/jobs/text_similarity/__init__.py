"""The `text-similarity` job: how alike two texts are, as the cosine of their embeddings."""

from pathlib import Path

from zoo_runtime.predictor import Predictor
from zoo_store.manifest import Interface
from zoo_training.downloads import PublicSet, RemoteFile
from zoo_training.job import Assessment, Graph, Job, Options, Recipe, Trained
from zoo_training.jobs.text_similarity.assessment import assess, correlation
from zoo_training.jobs.text_similarity.bag_of_words import BagOfWords
from zoo_training.jobs.text_similarity.corpus import Corpus, read_corpus, read_tests
from zoo_training.jobs.text_similarity.examples import tokenise
from zoo_training.jobs.text_similarity.family import Family
from zoo_training.jobs.text_similarity.learning import Learning
from zoo_training.jobs.text_similarity.pretrained import ENGLISH, MULTILINGUAL
from zoo_training.progress import say
from zooserve.errors import InvalidInput

FAMILIES: dict[str, Family] = {
    "multilingual": MULTILINGUAL,
    "english": ENGLISH,
    "bow": BagOfWords(),
}

_STSB = "https://raw.githubusercontent.com/PhilipMay/stsb-multi-mt/main/data/stsb-{}.csv"
_STSB_CHECKSUMS = {
    "en-train": "e1e84fec60bbb598735552f54a35f4949904a484750fd2cb11e2720e49f63da6",
    "en-dev": "d29586e96558c4eb52cf5ea5d14e9c24d3bf0e44f111b017caba43a5adc33226",
    "en-test": "11523b625219e94e9ca05d2816b5f02cac1614c5894fe657376fa0806378d053",
    "zh-test": "a583195cb30b9d99ae5fe1d03cd3e544c4c2a1c48d27713fb0686c7bae9fbb19",
}


class TextSimilarity(Job[Corpus]):
    name = "text-similarity"
    public_set = PublicSet(
        "stsb",
        tuple(RemoteFile(_STSB.format(part), sha256) for part, sha256 in _STSB_CHECKSUMS.items()),
    )

    def read(self, path: Path, options: Options) -> Corpus:
        if options.epochs is not None and options.epochs < 0:
            raise InvalidInput("--epochs must be 0, to evaluate with no fitting, or more")
        return read_corpus(path, options.seed)

    def interface(self, data: Corpus) -> Interface:
        return Interface()

    def fit(self, data: Corpus, options: Options, logs: Path) -> Trained:
        family = FAMILIES[options.architecture]
        tokenizer, window = family.tokenizer(), family.step.window
        train = tokenise(data.train, tokenizer, window, "training")
        validation = tokenise(data.validation, tokenizer, window, "validation")
        learning = Learning(validation, logs)
        settings = family.fit(train, validation, options, learning)
        say(learning.outcome)

        def assess_with_curves(predictor: Predictor) -> Assessment:
            tested = assess(predictor, data.tests)
            return Assessment(tested.metrics, [*tested.sections, learning.section()])

        def validate(predictor: Predictor) -> float:
            return correlation(predictor, data.validation, "validation")

        sizes = f"{len(train):,} training, {len(validation):,} validation"
        return Trained(
            recipe=Recipe(
                architecture=options.architecture,
                preprocessing=family.step,
                interface=Interface(),
                weights=learning.weights,
            ),
            assess=assess_with_curves,
            validate=validate if family.gains_from_int8 else None,
            provenance={"pairs": f"{sizes}, {len(data.tests.main):,} test"}
            | learning.provenance
            | settings,
        )

    def build(self, recipe: Recipe) -> Graph:
        return FAMILIES[recipe.architecture].build(recipe.weights)

    def evaluate(self, predictor: Predictor, path: Path) -> Assessment:
        return assess(predictor, read_tests(path))


JOB = TextSimilarity()
