"""Synthetic sentence pairs, scored by how many of their four parts agree."""

import csv
import random

from zooserve.tensors import strings

PARTS = (
    ["The keeper", "A child", "The vet", "A tourist", "The farmer", "A student"],
    ["feeds", "washes", "paints", "follows", "counts", "photographs"],
    ["the goats", "a zebra", "the owls", "a camel", "the otters", "a tiger"],
    ["at dawn", "in the barn", "by the river", "after lunch", "on Sunday", "in the rain"],
)


def scored_pairs(count, seed=0):
    """Most texts open with words that say nothing, which fitting can learn."""
    chance = random.Random(seed)
    pairs = []
    for _ in range(count):
        first = [chance.choice(words) for words in PARTS]
        kept = chance.random()
        second = [
            word if chance.random() < kept else chance.choice(words)
            for word, words in zip(first, PARTS, strict=True)
        ]
        a, b = (
            chance.choice(["Well, yes, really: ", "Well, yes, really: ", ""])
            + " ".join(parts)
            + "."
            for parts in (first, second)
        )
        pairs.append((a, b, float(sum(map(str.__eq__, first, second)))))
    return pairs


def write_rows(path, rows, **dialect):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def raw_inputs(*pairs):
    return {"a": strings(pair[0] for pair in pairs), "b": strings(pair[1] for pair in pairs)}
