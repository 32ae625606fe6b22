"""A classifier on the device, which hands the images that it is unsure of to the cloud."""

from collections.abc import Awaitable, Mapping, Sequence

from zoo_gateway import validation
from zoo_gateway.answerer import NOT_CACHED, Answerer, Front, Reply
from zoo_gateway.cascade.adviser import Adviser
from zoo_gateway.cascade.cloud import CLOUD
from zoo_runtime.pipelines.image import IMAGE, LABEL, PROBABILITIES
from zoo_store.manifest import Cascade
from zooserve.errors import ZooserveError
from zooserve.tensors import Array, Tensors, strings


class EscalatingEndpoint(Front):
    """Stands before `raw` and its cache, which therefore holds only the device's own opinions.

    `cascades` is by version, since during a canary either of two may answer.
    """

    def __init__(self, local: Answerer, cascades: Mapping[int, Cascade], adviser: Adviser) -> None:
        super().__init__(local)
        self._cascades = cascades
        self._adviser = adviser

    async def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Reply:
        if wanted:
            validation.check_outputs(self.signature, wanted)
        reply = await self._behind.predict(inputs)
        if cascade := self._cascades.get(reply.answerer.version):
            # Written so that a probability that is not a number counts as unsure.
            unsure = ~(reply.outputs[PROBABILITIES].max(axis=1) >= cascade.threshold)
            if unsure.any():
                reply = await self._escalate(cascade.cloud_model, inputs[IMAGE], unsure, reply)
        if wanted:
            return reply._replace(outputs={name: reply.outputs[name] for name in wanted})
        return reply

    def notes(self, reply: Reply) -> list[str]:
        return reply.answerer.notes(reply)

    async def _escalate(self, model: str, images: Array, unsure: Array, local: Reply) -> Reply:
        """If the cloud answers any row, the reply names it. Columns keep the device's order."""
        labels = local.answerer.labels
        try:
            opinion = await self._adviser.ask(model, images[unsure], labels)
        except ZooserveError as error:
            remark = f"the device is unsure of this answer, but {error}"
            return Reply(local.outputs, NOT_CACHED, _Remarking(local.answerer, unsure, remark))
        probabilities = local.outputs[PROBABILITIES].copy()
        probabilities[unsure] = opinion.probabilities
        outputs = {
            LABEL: strings(labels)[probabilities.argmax(axis=1)],
            PROBABILITIES: probabilities,
        }
        aided = _Remarking(local.answerer, ~unsure, "answered on the device")
        aided.model, aided.version, aided.site = model, opinion.version, CLOUD
        return Reply(outputs, opinion.cache, aided)


class _Remarking(Front):
    """The answerer of one reply. Its remark is kept out of the outputs, which are always alike."""

    def __init__(self, local: Answerer, rows: Array, remark: str) -> None:
        super().__init__(local)
        self._remarks = [remark if is_meant else "" for is_meant in rows] if rows.any() else []

    def predict(self, inputs: Tensors, wanted: Sequence[str] = ()) -> Awaitable[Reply]:
        return self._behind.predict(inputs, wanted)

    def notes(self, reply: Reply) -> list[str]:
        return self._remarks
