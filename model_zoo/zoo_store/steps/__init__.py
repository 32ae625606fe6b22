"""Preprocessing as data: what a manifest declares, and `zoo_runtime.pipelines` carries out.

Each step has a `revision`. A release that changes what a step computes adds a revision and keeps
the old one, so that a stored model keeps its answers.
"""

from zoo_store.steps.image import DigitStep, PhotoStep
from zoo_store.steps.table import TableStep
from zoo_store.steps.text import TextStep

__all__ = ["DigitStep", "PhotoStep", "Step", "TableStep", "TextStep"]

Step = DigitStep | PhotoStep | TableStep | TextStep
