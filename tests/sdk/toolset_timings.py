"""What the Pydantic AI package costs. Run it with: pytest -s tests/sdk/toolset_timings.py"""

import itertools
import statistics
import time

import pytest
from anlyon import AsyncClient
from anlyond_pydantic_ai import ActionToolset
from pydantic_ai import RunContext, RunUsage
from pydantic_ai.models.test import TestModel

EMAIL = {"from": "support@mail.example.com", "to": ["ann@example.com"], "subject": "Hi", "text": "Hello"}
ADAPTER = {"type": "resend.email_send", "credentialSecret": "SAMPLE_RESEND_KEY"}


async def compare(rounds, **contenders):
    """They take turns, so that a busy moment slows them all."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            began = time.perf_counter()
            await contender()
            times[name].append(time.perf_counter() - began)
    for name, taken in times.items():
        print(f"{name}: {statistics.median(taken) * 1000:.1f} ms")


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_timings(server, anyio_backend):
    adapter = ADAPTER | {"config": server.agent.actions.get("sample-email")["adapter"]["config"]}
    server.operator.actions.create(name="email", adapter=adapter)
    run, jobs = RunContext(deps=None, model=TestModel(), usage=RunUsage()), itertools.count()

    async def bare():
        assert server.agent.actions.invoke("email", EMAIL, operation_key=str(next(jobs)))["grade"] == "confirmed"

    async def through(client):
        toolset = await ActionToolset(job=lambda _: next(jobs), client=client).for_run(run)
        tool = (await toolset.get_tools(run))["email"]

        async def call():
            assert (await toolset.call_tool("email", EMAIL, run, tool))["grade"] == "confirmed"

        return call

    async with AsyncClient(server.settings["ANLYON_AGENT_KEY"], base_url=server.settings["ANLYON_BASE_URL"]) as client:
        await compare(100, sdk=bare, toolset=await through(server.agent), async_toolset=await through(client))

    for number in range(998):
        server.operator.actions.create(name=f"email-{number}", adapter=adapter)

    async def bare_list():
        assert len(server.agent.actions.list()) == 1000

    def tools(count, actions=None):
        async def listed():
            toolset = await ActionToolset(job=1, client=server.agent, actions=actions).for_run(run)
            assert len(await toolset.get_tools(run)) == count

        return listed

    await compare(21, sdk_list=bare_list, all_tools=tools(1000), one_tool=tools(1, ["email"]))
