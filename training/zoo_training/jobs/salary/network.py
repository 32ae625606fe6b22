"""A small neural network that learns what the straight line leaves over.

It is scikit-learn's, which has no graph to trace: choosing a model fits it several times over.
"""

import math

import numpy as np
from sklearn.neural_network import MLPRegressor

from zoo_training.fitting import Fitted, Schedule, Scores
from zoo_training.job import Options
from zoo_training.jobs.salary.polynomial import fit_polynomial
from zoo_training.jobs.salary.sample import Sample
from zoo_training.splits import hold_out
from zooserve.errors import InvalidInput
from zooserve.tensors import Tensors

HIDDEN_LAYERS = (64, 32)
OPTIMIZERS = ("adam", "sgd")
# Training stops after this many epochs without a better validation loss.
_PATIENCE = 20
_BATCHES_PER_EPOCH = 16
_LARGEST_BATCH = 512
_L2_PENALTY = 0.01


def plan(options: Options, rows: int) -> Schedule:
    if options.optimizer not in (None, *OPTIMIZERS):
        raise InvalidInput(f"the salary job's --optimizer is {' or '.join(OPTIMIZERS)}")
    batch_size = min(max(32, rows // _BATCHES_PER_EPOCH), _LARGEST_BATCH)
    return Schedule(epochs=200, batch_size=batch_size, learning_rate=0.005).overridden_by(options)


def fit_network(sample: Sample, schedule: Schedule, seed: int) -> Fitted:
    """Train on four fifths of the rows until the rest stop improving. `model` holds the weights."""
    line = fit_polynomial(sample, 1) | sample.bounds()
    residuals = sample.residuals(line)
    scale = residuals.std() or 1.0
    kept, held = hold_out(np.zeros(len(sample)), seed)
    train, validation = sample.take(kept), sample.take(held)
    network = MLPRegressor(
        hidden_layer_sizes=HIDDEN_LAYERS,
        solver=schedule.optimizer,
        alpha=_L2_PENALTY,
        batch_size=min(schedule.batch_size, len(train)),
        learning_rate_init=schedule.learning_rate,
        random_state=np.random.RandomState(seed),
    )
    history: dict[str, list[Scores]] = {"train": [], "validation": []}
    best_error, best_epoch, best_weights = math.inf, 0, line
    for epoch in range(1, schedule.epochs + 1):
        try:
            with np.errstate(over="raise", invalid="raise"):
                network.partial_fit(train.features, residuals[kept] / scale, train.copies)
                weights = line | _layers(network, scale, train)
                errors = [
                    math.sqrt(part.mean_squared_error(weights)) for part in (train, validation)
                ]
        except (FloatingPointError, ValueError) as error:
            raise InvalidInput(
                f"the mlp diverged in epoch {epoch}: lower --learning-rate"
            ) from error
        for scores, error_of_part in zip(history.values(), errors, strict=True):
            scores.append({"loss": error_of_part})
        if errors[1] < best_error:
            best_error, best_epoch, best_weights = errors[1], epoch, weights
        if epoch - best_epoch >= _PATIENCE:
            break
    return Fitted(best_weights, schedule, history, best_epoch)


def _layers(network: MLPRegressor, scale: float, train: Sample) -> Tensors:
    kernels, biases = list(network.coefs_), list(network.intercepts_)
    # A category that no row had still has its random first weights, which must not count.
    kernels[0] = kernels[0] * np.reshape(train.features.any(axis=0), (-1, 1))
    kernels[-1], biases[-1] = kernels[-1] * scale, biases[-1] * scale
    return {
        f"{kind}_{layer}": values.copy()
        for kind, layers in (("kernel", kernels), ("bias", biases))
        for layer, values in enumerate(layers)
    }
