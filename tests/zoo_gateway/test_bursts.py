import pytest

from zoo_gateway.bursts import Bursts


class Clock:
    now = 100.0

    def pass_by(self, microseconds):
        self.now += microseconds / 1e6


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("zoo_gateway.bursts.perf_counter", lambda: clock.now)
    return clock


def batch_sizes(clock, gap_us, calls):
    """What leaves when calls arrive evenly and each batch is back before the next call."""
    bursts, sizes, queued = Bursts(), [], 0
    for _ in range(calls):
        bursts.note_arrival(clock.now, opens_batch=not queued)
        queued += 1
        clock.pass_by(gap_us)
        if not bursts.more_is_coming(queued):
            bursts.note_departure(queued)
            sizes.append(queued)
            queued = 0
    return sizes


def test_a_lone_call_is_never_held(clock):
    bursts = Bursts()
    for _ in range(200):
        clock.pass_by(1000)
        bursts.note_arrival(clock.now, opens_batch=True)
        assert not bursts.more_is_coming(1)
        bursts.note_departure(1)


def test_calls_back_to_back_come_to_share_batches_of_bounded_length(clock):
    assert batch_sizes(clock, gap_us=110, calls=1000)[-5:] == [10] * 5


def test_moderate_load_does_not_snowball(clock):
    assert set(batch_sizes(clock, gap_us=300, calls=1000)) == {1}
