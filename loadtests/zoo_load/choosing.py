"""Asking a server about the models that a plan names."""

from pathlib import Path

from zoo_load.dialects import native, open_inference, tf_serving
from zoo_load.dialects.base import Send
from zoo_load.inputs.files import holds_tensors
from zoo_load.plan import Plan
from zoo_load.subjects import Subject, is_pure
from zooserve.errors import InvalidInput, NotFound, Unimplemented


def choose_subjects(plan: Plan, send: Send) -> list[Subject]:
    try:
        if plan.api == "zooserve":
            return _from_zooserve(plan, send)
        if not plan.models:
            raise InvalidInput(f"name the models to call: --api {plan.api} does not list them")
        describe = tf_serving.describe if plan.api == "tf-serving" else open_inference.describe
        return [describe(send, name) for name in plan.models]
    except Unimplemented as error:
        raise Unimplemented(
            f"{plan.address} cannot describe its models through --api {plan.api} ({error}); "
            "the choices are zooserve, tf-serving and open-inference"
        ) from None


def _from_zooserve(plan: Plan, send: Send) -> list[Subject]:
    """Unless it is named, a model whose calls may have side effects is left alone."""
    live = {it.name: it for name in plan.models or [""] for it in native.live_models(send, name)}
    if absent := set(plan.models) - live.keys():
        raise NotFound(f"no version of {', '.join(sorted(absent))} is available")
    chosen = [
        Subject.of(info, as_tensors=holds_tensors(Path(plan.data.get(name, ""))))
        for name, info in sorted(live.items())
        if plan.models or is_pure(info)
    ]
    if not chosen:
        raise NotFound(f"the server at {plan.address} has no model to test")
    return chosen
