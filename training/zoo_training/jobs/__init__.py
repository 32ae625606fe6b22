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


def open_job(name: str) -> "Job[Any]":
    job: Job[Any] = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").JOB
    return job
