"""The room that calls in flight hold back under a cap."""

import asyncio

import pytest

from harness.models.budget import Budget
from harness.models.roles import ModelRole
from harness.store.http_cassette import Call
from harness.store.model_setup import ModelSetup


def test_a_roles_first_call_holds_back_the_dearest_call_of_any():
    oracle, validator = (ModelRole(r, ModelSetup(model="m"), "") for r in ("oracle", "validator"))

    async def call_both():
        budget = Budget(0.02)
        budget.charge((1, "oracle"), Call("", b"{}", b"{}", 0), 0.01)
        async with budget.admit(validator):
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0), budget.admit(oracle):
                    pass

    asyncio.run(call_both())
