import math

import pytest

from peers import chart, report, targets
from peers.load.figures import summarize
from peers.load.generator import Edge, Record
from peers.parts import caching
from peers.results import Key, Results, Turn


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path / "results.json")


def add(results, contender, case, *rates):
    for rate in rates:
        results.add(Turn("throughput", contender, case, {"rate": rate}))


def row(results, what, against=""):
    [found] = (it for it in targets.rows(results) if what in it.what and against in it.against)
    return found


def test_only_answered_calls_between_the_edges_count():
    record = Record(
        started=[0, 1.0, 1.5, 2.0, 2.5, 3.5],
        ended=[0.5, 1.1, 1.8, 2.0, 2.7, 9.0],
        replies=[b"a", b"b", b"c", None, b"d", b"e"],
        edges=[Edge(1, {"gateway": 10}), Edge(3, {"gateway": 10.3})],
    )
    found = summarize(record)
    assert (found.rate, found.p50_ms, found.server_us) == pytest.approx((1.5, 200, 100_000))


def test_each_target_takes_the_best_median_among_its_own_rivals(results):
    add(results, "zooserve", "mnist, grpc", 900, 1000, 5000)
    add(results, "zooserve", "mnist, stream", 1500)
    add(results, "triton", "mnist, grpc", 400)
    add(results, "kserve", "mnist, grpc", 100, 100, 900)
    add(results, "mosec", "mnist, http", 800)
    add(results, "triton+compiled", "mnist, grpc", 999)
    add(results, "empty", "mnist, grpc", 2000)
    unary = row(results, "mnist, grpc", "best gRPC peer (Triton")
    assert (unary.ratio, unary.verdict) == (2.5, "met")
    streaming = row(results, "mnist, stream", "best peer (mosec")
    assert (streaming.ratio, streaming.verdict) == (1.875, "missed")
    assert row(results, "mnist, grpc", "empty").verdict == "missed"


def test_no_target_is_met_without_figures(results):
    assert {it.verdict for it in targets.rows(results)} == {"not measured"}


def test_hits_count_only_if_they_came_from_the_tier_meant(results):
    results.add(Turn(*caching.key("cat-dog", "off"), {"rate": 100}))
    results.add(Turn(*caching.key("cat-dog", "memory"), {"rate": 2000, "hit_share": 1}))
    results.add(Turn(*caching.key("cat-dog", "redis"), {"rate": 2000, "hit_share": 0.5}))
    assert row(results, "hits in memory").verdict == "met"
    assert row(results, "hits in redis").verdict == "not measured"


def test_a_rerun_replaces_only_its_own_contender(results, tmp_path):
    add(results, "zooserve", "mnist, grpc", 1, 2)
    add(results, "zooserve", "salary, grpc", 1)
    add(results, "triton", "mnist, grpc", 5)
    results.remember_workers("triton", {"mnist": 2})
    add(Results(tmp_path / "results.json"), "zooserve", "mnist, grpc", 7, 9)
    stored = Results(tmp_path / "results.json")
    assert stored.spread(Key("throughput", "zooserve", "mnist, grpc"), "rate") == (8, 7, 9)
    assert math.isnan(stored.median(Key("throughput", "zooserve", "salary, grpc")))
    assert stored.median(Key("throughput", "triton", "mnist, grpc")) == 5
    assert stored.workers("triton") == {"mnist": 2}


def test_the_report_shows_spread_and_failures(results, tmp_path):
    add(results, "zooserve", "mnist, grpc", 900, 1000, 5000)
    results.add(Turn("throughput", "kserve", "", error="it did not start"))
    text = report.markdown(results, ["throughput"])
    assert "| zooserve | mnist, grpc | 1,000 (900 to 5,000) |" in text
    assert "it did not start" in text
    chart.draw(results, tmp_path / "chart.svg")
    assert "zooserve (gRPC)" in (tmp_path / "chart.svg").read_text()
