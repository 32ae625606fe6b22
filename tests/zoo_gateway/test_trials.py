import asyncio
from types import SimpleNamespace

from zoo_gateway.answerer import Reply
from zoo_gateway.loaded import LoadedVersion
from zoo_gateway.trials import TrialRun
from zoo_store.routing import Trial


def version(number, seconds):
    async def predict(inputs, wanted):
        await asyncio.sleep(seconds)
        return Reply({}, "off", endpoint)

    described = dict.fromkeys(("model", "name", "signature", "labels", "site"))
    endpoint = SimpleNamespace(**described, version=number, pure=True, predict=predict)
    return LoadedVersion(None, {"s": endpoint}, {}, False)


async def test_a_canary_that_outlasts_every_deadline_is_rolled_back():
    reasons = []
    run = TrialRun(
        Trial(version=2, baseline=1, percent=50), version(1, 0), version(2, 600), reasons.append
    )
    calls = [asyncio.create_task(run.facade.endpoint("s").predict({})) for _ in range(1000)]
    await asyncio.sleep(1)
    for call in calls:
        call.cancel()
    await asyncio.wait(calls)
    assert len(reasons) == 1 and "p99" in reasons[0]
