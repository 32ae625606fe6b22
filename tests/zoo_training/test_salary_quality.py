"""The salary job's targets, on the three real tables."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from zoo_training.job import Options
from zoo_training.jobs.salary.columns import Numbers
from zoo_training.jobs.salary.dataset import read_dataset
from zoo_training.jobs.salary.sample import encode
from zoo_training.jobs.salary.selection import choose, compare

SPLITS = 20


def our_error(data, options):
    development = encode(data, data.describe(data.development), data.development)
    candidate = choose(compare(development, options), options.architecture).candidate
    test = encode(data, development.step, data.test)
    return test.mean_squared_error(candidate.fit(development)) ** 0.5, candidate.label


def ridge_error(data, ridge):
    """The textbook pipeline, on the same split: standardised numbers, every category one-hot."""
    train, test = (rows.repeat(data.copies[rows]) for rows in (data.development, data.test))
    blocks = []
    for variable in data.variables:
        encoder = (
            StandardScaler()
            if isinstance(variable, Numbers)
            else OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        )
        column = variable.values[:, None]
        blocks.append(encoder.fit(column[train]).transform(column))
    features, target = np.hstack(blocks), data.target.values
    predicted = ridge.fit(features[train], target[train]).predict(features[test])
    return np.mean((predicted - target[test]) ** 2) ** 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "drop"), [("Salary.csv", ()), ("Salary Data.csv", ()), ("Wage.csv", ("logwage",))]
)
def test_error_is_at_most_two_percent_above_ridge(real_data, file, drop):
    errors, labels = [], []
    for seed in range(SPLITS):
        options = Options(architecture="auto", seed=seed, drop=drop)
        data = read_dataset(real_data / "salary" / file, options)
        error, label = our_error(data, options)
        ridges = Ridge(), RidgeCV(np.logspace(-3, 3, 25))
        errors.append([error, *(ridge_error(data, ridge) for ridge in ridges)])
        labels.append(label)
    ours, plain, tuned = np.mean(errors, axis=0)
    print(f"{file}: RMSE {ours:.5g}, Ridge {plain:.5g}, RidgeCV {tuned:.5g}; chose {set(labels)}")
    assert ours <= 1.02 * min(plain, tuned)
