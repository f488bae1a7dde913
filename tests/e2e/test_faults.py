"""The short form of `./run faults`: each fault once."""

import pytest

from tests.faults.faults import freeze_worker_before_commit
from tests.faults.rig import rigged
from tests.faults.trial import Trial

pytestmark = pytest.mark.timeout(1200)


@pytest.mark.parametrize("layout", ["cluster", "embedded"])
async def test_nothing_is_lost_or_doubled_whatever_fails(tmp_path, layout):
    async with rigged(tmp_path, layout) as rig:
        trial = Trial(rig, seed=1)
        await trial.run(rate=400)
    assert trial.audit.wrong == {}


async def test_without_the_fence_a_frozen_worker_spoils_the_counts(tmp_path):
    async with rigged(tmp_path, "embedded", fenced=False) as rig:
        trial = Trial(rig, seed=1)
        only = [(rig.crews["bandit"], [freeze_worker_before_commit])]
        await trial.run(rate=400, lanes=lambda _: only)
    assert trial.audit.wrong.keys() - {"logs without a traceback"}
