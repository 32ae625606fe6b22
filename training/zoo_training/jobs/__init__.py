"""The jobs by name. Listing them is cheap; opening one imports TensorFlow."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from zoo_training.job import Job

# The first architecture of each job is its default.
ARCHITECTURES = {
    "mnist": ("cnn", "cnn-large", "mlp"),
    "cat-dog": ("mobilenet", "mobilenet-small", "cnn"),
    "salary": ("auto", "linear", "polynomial", "mlp"),
    "text-similarity": ("multilingual", "english", "bow"),
}
# The percentage of a classifier's inputs that a cascade hands to the cloud, unless the user says.
CLOUD_PERCENT = 10


def open_job(name: str) -> "Job[Any]":
    job: Job[Any] = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").JOB
    return job
