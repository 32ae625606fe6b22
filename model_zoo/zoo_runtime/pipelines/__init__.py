"""Pre- and postprocessing: one implementation for training, serving and the edge."""

from pathlib import Path

from zoo_runtime.pipelines.base import Pipeline
from zoo_store.manifest import Manifest
from zoo_store.steps import DigitStep, PhotoStep, TableStep, TextStep
from zooserve.tensors import DEFAULT_SIGNATURE


def open_pipeline(manifest: Manifest, extras: Path) -> Pipeline | None:
    """The pipeline that the manifest declares, if any. Each imports only its own libraries."""
    match manifest.preprocessing:
        case DigitStep() | PhotoStep() as step:
            from zoo_runtime.pipelines.image import ImagePipeline

            model = manifest.signatures[DEFAULT_SIGNATURE].signature
            return ImagePipeline(step, manifest.interface.labels, model)
        case TableStep() as step:
            from zoo_runtime.pipelines.table import TablePipeline

            return TablePipeline(step)
        case TextStep() as step:
            from zoo_runtime.pipelines.text import TextPipeline

            return TextPipeline(step, extras)
        case None:
            return None
