"""Checks the replies of a run, and sums it up."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from peers.load.generator import CpuSeconds, Pace, Question, Record, Target, generate

_GENERATOR = "generator"


class WrongAnswers(Exception):
    pass


@dataclass(frozen=True)
class Figures:
    """Of the calls that were answered. Those that failed are only counted."""

    rate: float
    p50_ms: float
    p99_ms: float
    # The p99 of the last third of the calls, over that of the first. It shows a queue that grows.
    p99_growth: float
    # Processor time for each call: the server's by process, and the generator's.
    process_us: dict[str, float]
    generator_us: float
    replies: list[bytes]
    failures: dict[str, int]

    @property
    def server_us(self) -> float:
        return sum(self.process_us.values())

    @property
    def generator_cores(self) -> float:
        """Near 1, the generator is the limit."""
        return self.generator_us * self.rate / 1e6

    def __str__(self) -> str:
        return (
            f"{self.rate:,.0f} calls/s, p50 {self.p50_ms:.2f} ms, p99 {self.p99_ms:.2f} ms, "
            f"{self.server_us:,.1f} µs a call; generator {self.generator_us:,.1f} µs a call, "
            f"{self.generator_cores:.0%} of a core"
            + (f"; failed: {self.failures}" if self.failures else "")
        )

    def numbers(self) -> dict[str, float]:
        return {
            "rate": self.rate,
            "p50_ms": self.p50_ms,
            "p99_ms": self.p99_ms,
            "p99_growth": self.p99_growth,
            "server_us": self.server_us,
            "generator_us": self.generator_us,
            "generator_cores": self.generator_cores,
            "verified": len(self.replies),
            "failed": sum(self.failures.values()),
        }


def measure(target: Target, pace: Pace, cpu: Callable[[], CpuSeconds] = dict) -> Figures:
    """Raises `WrongAnswers` if even one reply is wrong."""
    record = generate(target, pace, lambda: {**cpu(), _GENERATOR: time.thread_time()})
    verify(record, target.questions)
    return summarize(record)


def verify(record: Record, questions: Sequence[Question]) -> None:
    distinct = {(ticket % len(questions), reply) for ticket, reply in enumerate(record.replies)}
    wrong = [
        (number, reply)
        for number, reply in distinct
        if reply is not None and not questions[number].is_right(reply)
    ]
    if wrong:
        number, reply = min(wrong)
        raise WrongAnswers(f"{len(wrong)} wrong answers, as to question {number}: {reply[:200]!r}")


def summarize(record: Record) -> Figures:
    first, last = record.edges
    answered = np.array([reply is not None for reply in record.replies])
    started, ended = np.array(record.started)[answered], np.array(record.ended)[answered]
    calls = int(np.count_nonzero((first.time < ended) & (ended <= last.time)))
    waits = (ended - started)[(first.time <= started) & (started < last.time)]
    if not calls or not len(waits):
        raise ConnectionError(f"no call was answered in time; failed: {dict(record.failures)}")
    p50, p99 = np.percentile(waits * 1000, (50, 99))
    third = -(-len(waits) // 3)
    spent = {name: (last.cpu[name] - first.cpu.get(name, 0)) / calls * 1e6 for name in last.cpu}
    return Figures(
        rate=calls / (last.time - first.time),
        p50_ms=float(p50),
        p99_ms=float(p99),
        p99_growth=float(np.percentile(waits[-third:], 99) / np.percentile(waits[:third], 99)),
        generator_us=spent.pop(_GENERATOR, 0),
        process_us=spent,
        replies=[reply for reply in record.replies if reply is not None],
        failures=dict(record.failures),
    )
