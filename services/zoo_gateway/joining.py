"""Turns queued calls into as few engine calls as may be, and their outputs back into answers."""

import asyncio
import math
from collections.abc import Hashable
from typing import Self

import msgspec

from zoo_gateway.tracing import Trace
from zoo_workers.backend import Call
from zooserve.errors import ZooserveError
from zooserve.tensors import Tensors, join_rows, row_count, take_rows


class Form(msgspec.Struct, frozen=True):
    """What batching needs to know of a call, all of which follows from its dtypes and shapes."""

    # Calls of one kind can be joined and divided. A call of no kind runs alone, and has no rows.
    kind: Hashable | None
    rows: int
    size: int

    def of_rows(self, rows: int) -> Self:
        return type(self)(self.kind, rows, math.ceil(self.size * rows / self.rows))


def form_of(call: Call, joinable: bool) -> Form:
    """`joinable`: the call's rows are independent."""
    size, kind = 1, []
    for name, tensor in call.inputs.items():
        size += tensor.nbytes
        kind.append((name, tensor.dtype, tensor.shape[1:]))
    if not joinable:
        return Form(None, 0, size)
    return Form(frozenset((call.outputs, *kind)), row_count(call.inputs), size)


def string_bytes(tensors: Tensors) -> int:
    """What no shape tells."""
    return sum([sum(map(len, it.flat)) for it in tensors.values() if it.dtype.hasobject])


def content_bytes(tensors: Tensors) -> int:
    return sum(tensor.nbytes for tensor in tensors.values()) + string_bytes(tensors)


class Item(msgspec.Struct, eq=False):
    """A queued call. `answer` is done before it has run only if its caller has given up."""

    call: Call
    form: Form
    answer: asyncio.Future[Tensors]
    queued_at: float = 0
    trace: Trace | None = None


def group(items: list[Item], max_rows: int) -> list[list[Item]]:
    groups: list[list[Item]] = []
    filling: dict[Hashable, list[Item]] = {}
    room: dict[Hashable, int] = {}
    for item in items:
        kind, rows = item.form.kind, item.form.rows
        if kind is None:
            groups.append([item])
        elif rows > (left := room.get(kind, 0)):
            filling[kind], room[kind] = [item], max_rows - rows
            groups.append(filling[kind])
        else:
            filling[kind].append(item)
            room[kind] = left - rows
    return groups


def join(members: list[Item]) -> Call:
    if len(members) == 1:
        return members[0].call
    return members[0].call._replace(inputs=join_rows([item.call.inputs for item in members]))


def share_out(members: list[Item], outputs: Tensors) -> None:
    start = 0
    for item in members:
        stop = start + item.form.rows
        if not item.answer.done():
            item.answer.set_result(take_rows(outputs, start, stop))
        start = stop


def resolve(item: Item, outcome: Tensors | ZooserveError) -> None:
    if item.answer.done():
        return
    if isinstance(outcome, ZooserveError):
        item.answer.set_exception(outcome)
    else:
        item.answer.set_result(outcome)
