"""Zoos that earlier releases wrote must open whole. Never regenerate `stored_zoos`; add to it."""

from pathlib import Path

import numpy as np
import pytest

from zoo_runtime.definitions import signature_definitions
from zoo_runtime.discovery import open_servable
from zoo_runtime.predictor import Predictor
from zoo_store.zoo import Zoo


@pytest.mark.parametrize("compiled", [True, False])
def test_format_1(compiled):
    zoo = Zoo(Path(__file__).parent / "stored_zoos/format-1")
    routing = zoo.routing("salary")
    assert (routing.pinned, routing.labels) == (1, {"stable": 1})
    predictor = Predictor(open_servable(zoo.version("salary"), compile=compiled))
    answer = predictor.predict({"YearsExperience": np.array([5.0])})
    assert answer["prediction"] == pytest.approx([72_519.56])


def test_bundle_format_2():
    zoo = Zoo(Path(__file__).parent / "stored_zoos/bundle-format-2")
    assert zoo.routing("salary").labels == {"stable": 1}
    servable = open_servable(zoo.version("salary"))
    assert list(signature_definitions(servable)["serving_default"].inputs) == ["features"]
    answer = Predictor(servable).predict({"YearsExperience": np.array([5.0])})
    assert answer["prediction"] == pytest.approx([72_519.56])
