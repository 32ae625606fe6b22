"""Turns queued calls into as few engine calls as may be, and their outputs back into answers."""

import asyncio
from collections.abc import Hashable
from typing import NamedTuple

from zoo_workers.backend import Call
from zooserve.errors import ZooserveError
from zooserve.tensors import Tensors, join_rows, row_count, take_rows


class Item(NamedTuple):
    """A queued call. `answer` is done before it has run only if its caller has given up."""

    call: Call
    # Items of one kind can be joined; an item of no kind runs alone.
    kind: Hashable | None
    size: int
    answer: asyncio.Future[Tensors]


def group(items: list[Item], max_rows: int) -> list[list[Item]]:
    groups: list[list[Item]] = []
    filling: dict[Hashable, tuple[list[Item], int]] = {}
    for item in items:
        if item.kind is None:
            groups.append([item])
            continue
        key, rows = (item.kind, item.call.outputs), row_count(item.call.inputs)
        members, room = filling.get(key, ([], 0))
        if rows > room:
            groups.append(members := [])
            room = max_rows
        members.append(item)
        filling[key] = members, room - rows
    return groups


def join(members: list[Item]) -> Call:
    return members[0].call._replace(inputs=join_rows([item.call.inputs for item in members]))


def share_out(members: list[Item], outputs: Tensors) -> None:
    start = 0
    for item in members:
        stop = start + row_count(item.call.inputs)
        resolve(item, take_rows(outputs, start, stop))
        start = stop


def resolve(item: Item, outcome: Tensors | ZooserveError) -> None:
    if item.answer.done():
        return
    if isinstance(outcome, ZooserveError):
        item.answer.set_exception(outcome)
    else:
        item.answer.set_result(outcome)
