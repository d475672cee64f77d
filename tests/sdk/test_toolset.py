"""The Pydantic AI package, on scripted models and a provider that never drops a repeat."""

import asyncio
import itertools
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import jsonschema
import pytest
from anlyon import AsyncClient, AuthenticationError, Client, RetryConfig, ValidationError
from anlyond_pydantic_ai import Action, ActionToolset, Paused, Unanswered
from pydantic import BaseModel, Field, SecretStr
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    Conversation,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    RunContext,
    TextPart,
    ToolCallPart,
    UserError,
)
from pydantic_ai.capabilities import Capability
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel

ROOT = Path(__file__).parents[2]
EMAIL = {"from": "support@mail.example.com", "to": ["ann@example.com"], "subject": "Hi", "text": "Hello"}
NOTE = {
    "type": "object",
    "required": ["text"],
    "additionalProperties": False,
    "properties": {"text": {"type": "string", "maxLength": 20}, "to": {"type": "string"}, "cc": {"type": "string"}},
}
numbers = itertools.count()


class Script:
    """A model that makes each turn's calls, with new ids, and keeps what it is offered and told."""

    def __init__(self, *turns):
        self.turns, self.told, self.tools = turns, [], {}

    def answer(self, messages, info):
        self.tools = {tool.name: tool for tool in info.function_tools}
        self.told += [part.content for part in messages[-1].parts if hasattr(part, "tool_call_id")]
        turn = sum(message.kind == "response" for message in messages)
        if turn == len(self.turns):
            return ModelResponse(parts=[TextPart("Done.")])
        return ModelResponse(parts=[ToolCallPart(*call) for call in self.turns[turn]])

    def agent(self, toolset, **options):
        model = FunctionModel(self.answer)
        return Agent(model, toolsets=[toolset], output_type=[str, DeferredToolRequests], **options)


@contextmanager
def listening(answer):
    """A server on loopback. `answer` returns a status and a body, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            if reply := answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0)))):
                self.send_response(reply[0])
                self.send_header("Content-Length", str(len(reply[1])))
                self.end_headers()
                self.wfile.write(reply[1])

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()


class World:
    """One test's job, actions and provider, on the shared server."""

    def __init__(self, server):
        self.server, self.job, self.got, self.status = server, f"job {next(numbers)}", [], 200
        self.approvals = server.approver.approvals

    def provide(self, _, body):
        self.got.append(json.loads(body or "null"))
        time.sleep(0.02)  # so that a parallel call finds this one being sent
        return self.status, json.dumps({"count": len(self.got)}).encode()

    def action(self, name=None, **fields):
        definition = {"name": name or f"note-{next(numbers)}", "urlTemplate": self.url, "inputSchema": NOTE} | fields
        return self.server.rest("OPERATOR", "POST", "/actions", definition)["name"]

    def toolset(self, *actions, **options):
        return ActionToolset(**{"job": self.job, "actions": actions, "client": self.server.agent} | options)

    def run(self, action, *turns, **options):
        """A whole new run, as after a crash. A turn is one input or a list. Returns what the model was told."""
        name = getattr(action, "name", action)
        script = Script(*[[(name, one) for one in (turn if isinstance(turn, list) else [turn])] for turn in turns])
        assert script.agent(self.toolset(action, **options)).run_sync("Go").output == "Done."
        return script.told

    def pending(self):
        """The newest approval that waits, once there is one that this test asked for."""
        while not (new := [one for one in self.approvals.list(status="pending") if one["id"] not in self.old]):
            time.sleep(0.02)
        return new[0]["id"]

    def age(self, action, span):
        self.server.sql(f"""UPDATE invocations SET created_at = created_at - interval '{span}',
            completed_at = completed_at - interval '{span}' WHERE action_name = '{action}'""")

    def edit(self, approval, input):
        self.server.rest("APPROVER", "POST", f"/approvals/{approval}/approve", {"input": input})


@pytest.fixture
def w(shared_server):
    world = World(shared_server)
    world.old = {one["id"] for one in world.approvals.list(status="pending")}
    with listening(world.provide) as world.url:
        yield world


def test_the_five_lines_run_as_the_docs_have_them(w, monkeypatch, capsys):
    lines, same = (
        re.search(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]
        for page in ("docs/pydantic-ai.md", "integrations/pydantic-ai/README.md")
    )
    assert lines == same
    for name, value in w.server.settings.items():
        monkeypatch.setenv(name, value)
    script = Script([("sample-email", EMAIL)])
    scripted = FunctionModel(script.answer)
    monkeypatch.setattr("pydantic_ai.models.infer_model", lambda *_, **__: scripted)
    with ThreadPoolExecutor() as pool:
        pool.submit(lambda: w.approvals.approve(w.pending()))
        exec(lines, {})
    assert capsys.readouterr().out == "Done.\n"
    assert script.told[0]["guidance"].startswith("This was sent, and the provider's own record confirms it")
    assert w.server.agent.actions.invocations()[0]["operationKey"] == "sample-email/ticket 42"


def test_one_effect_however_the_model_repeats_itself(w):
    note, first = w.action(), {"text": "Hello"}
    told = w.run(note, [first] * 4, first, {"text": "Hello!"}, {"text": 7})
    assert [one["grade"] for one in told] == ["acknowledged"] * 7
    assert ["already exists" in one["guidance"] for one in told] == [False] * 5 + [True] * 2
    assert "already exists" in w.run(note, {"text": "Hi again"})[0]["guidance"]
    assert w.got == [first]

    racing = w.run(note, [{"text": f"Version {n}"} for n in range(8)], job=w.job + " b")
    assert sum("already exists" in one["guidance"] for one in racing) == 7
    assert len(w.got) == 2


def test_keys_keep_their_spelling_and_never_collide(w):
    note = w.action("keyed")
    long = "x" * 300
    jobs = [(42, None), ("a/b", None), ("a", "b"), ("é\u200b\n", None), (long + "1", None), (long + "2", None)]
    for job, occasion in jobs * 2:
        choice = Action(note, each=(lambda _, name=occasion: [name]) if occasion else None)
        w.run(choice, {"text": "x"} | ({"occasion": occasion} if occasion else {}), job=job)
    keys = [one["operationKey"] for one in w.server.agent.actions.invocations(action=note)][::-1]
    assert keys[:4] == ["keyed/42", "keyed/a%2Fb", "keyed/a/b", "keyed/%C3%A9%E2%80%8B%0A"]
    assert keys[4] == "keyed/" + "x" * 129 + "!bfc01b1754d733292bdf0a93c091691524300bd8a97799b55b5e0598db375eef"
    assert len(w.got) == len(jobs)


@pytest.mark.parametrize("job", [None, "", " ", True, 1.5, f"ticket {object()}"])
def test_a_job_that_names_nothing_stable_is_refused(w, job):
    with pytest.raises(UserError, match="The job"):
        w.run("sample-email", EMAIL, job=lambda _: job)


def test_mistakes_in_setting_up_are_named(w, monkeypatch):
    with pytest.raises(UserError, match="no action named 'smaple'"):
        w.run("smaple")
    with pytest.raises(UserError, match=r"needs \['from', 'to'\]"):
        w.run(Action("sample-email", fields=["subject", "text"]))
    with pytest.raises(UserError, match="twice"):
        w.toolset("a", Action("a"))
    with pytest.raises(AuthenticationError):
        w.run("sample-email", client=w.server.client("anlyon_live_wrong"))
    with pytest.raises(ValidationError, match=r"input\.to"):
        w.run(Action("sample-email", fixed=lambda _: EMAIL | {"to": ["ann@"]}), {})
    for name in ("ANLYON_BASE_URL", "ANLYON_AGENT_KEY", "ANLYON_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(UserError, match="ANLYON_BASE_URL"):
        w.run("sample-email", client=None)


def test_once_for_each_of_the_users_own_recipients(w):
    each = Action(w.action(), fields=["text"], each=lambda _: {7: {"to": "ann"}, "bo": {"to": "bo"}})
    ann, bo = {"occasion": "7", "text": "1"}, {"occasion": "bo", "text": "2"}
    told = w.run(each, ann | {"occasion": "eve"}, bo | {"to": "eve"}, bo | {"cc": "eve"}, ann, bo, ann | {"text": "3"})
    assert 'one of ["7", "bo"]' in told[0]
    assert ("cannot set to" in told[1], "cannot set cc" in told[2]) == (True, True)
    assert "already exists" in told[5]["guidance"]
    assert w.got == [{"text": "1", "to": "ann"}, {"text": "2", "to": "bo"}]


def test_invalid_input_goes_back_to_the_model(w):
    told = w.run(w.action(), {"text": "x" * 21}, '{"text": 1e999}', {"text": "x" * (2 << 20)}, {"text": "Short"})
    assert ("input.text" in told[0], "as JSON" in told[1], "MiB" in told[2]) == (True, True, True)
    assert w.got == [{"text": "Short"}]


@pytest.mark.parametrize(
    ("fields", "fresh"),
    [
        ({"method": "GET"}, True),
        ({"method": "GET", "headers": {"X-Tag": "{{tag}}"}}, True),
        ({"method": "GET", "headers": {"Idempotency-Key": "{{ idempotencyKey:24h }}"}}, False),
        ({"method": "GET", "impact": {"dimension": "pings", "amount": "1", "bound": "exact"}}, False),
        ({"method": "DELETE"}, False),
    ],
)
def test_reads_are_fresh_and_are_those_that_the_server_takes_for_reads(w, fields, fresh):
    action = w.action(**fields)
    first, second = w.run(action, {"text": "x"}, {"text": "x"})
    assert (first["invocationId"] != second["invocationId"]) == fresh == ("body has what it said" in first["guidance"])
    if fresh:
        assert json.loads(second["body"]) == {"count": 2}


def test_a_post_can_be_called_repeatable(w):
    w.run(Action(w.action(), repeatable=True), {"text": "x"}, {"text": "x"})
    assert len(w.got) == 2


def test_every_enabled_action_is_a_tool_whatever_its_name_and_schema(w):
    tree = {
        "$ref": "#/$defs/node",
        "$defs": {"node": {"required": ["name"], "properties": {"child": {"$ref": "#"}, "name": {"type": "string"}}}},
    }
    long, off = "n" * 99, w.action(enabled=False)
    for name, schema in {"tree": tree, long + "1": {}, long + "2": {}, "3d": {}}.items():
        w.action(name, inputSchema=schema)
    script = Script()
    script.agent(w.toolset(actions=None)).run_sync("Go")
    enabled = [action for action in w.server.agent.actions.list() if action["enabled"]]
    assert len(script.tools) == len(enabled)
    assert off not in script.tools
    assert all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", name) for name in script.tools)
    assert (
        script.tools["sample-email"].parameters_json_schema == w.server.agent.actions.get("sample-email")["inputSchema"]
    )

    schema, value = script.tools["tree"].parameters_json_schema, {"name": "a", "child": {"name": "b"}}
    assert "$ref" not in schema
    jsonschema.validate({"input": value}, schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid({"input": {"name": "a", "child": {"input": value}}})
    shortened = next(name for name in script.tools if name.startswith("action_nnn"))
    calls = Script([("x_tree", value)], [("x_tree", {"input": value})], [("x_" + shortened, {"any": 1})])
    calls.agent(w.toolset(actions=None).prefixed("x")).run_sync("Go")
    assert "argument named input" in calls.told[0]
    assert w.got == [value, {"any": 1}]


def test_only_a_new_call_retries_a_failure_or_a_refusal(w):
    note, text = w.action(impact={"dimension": "notes", "amount": "1", "bound": "exact"}), {"text": "x"}
    w.status = 422
    assert (w.run(note, text)[0]["grade"], len(w.got)) == ("failed", 1)
    w.age(note, "3 s")
    limits, w.status = w.server.operator.impact_limits, 200
    limit = limits.create(name=note, action_name=note, dimension="notes", period="day", amount=0)
    told = w.run(note, {"text": 7}, text)
    assert ("input.text" in told[0], told[1]["grade"]) == (True, "refused")
    limits.update(limit["id"], amount=5)
    w.age(note, "3 s")
    assert [one["grade"] for one in w.run(note, [text, text, {"text": "y"}], text)] == ["acknowledged"] * 4
    assert len(w.got) == 2


def test_a_clock_that_is_ahead_makes_no_second_try(w, monkeypatch):
    note, w.status, now = w.action(), 422, time.time
    monkeypatch.setattr(time, "time", lambda: now() + 1)
    assert (w.run(note, {"text": "x"})[0]["grade"], len(w.got)) == ("failed", 1)


def test_nothing_retries_doubt_or_a_cancel(w):
    note, held, w.status = w.action(), w.action(holdSeconds=3600), 500
    doubt, again = w.run(note, {"text": "x"}, {"text": "y"})
    assert doubt["grade"] == again["grade"] == "unknown"
    w.server.operator.actions.resolve_invocation(doubt["invocationId"], outcome="failed", evidence="Not there.")
    w.age(note, "3 s")
    assert "once in doubt" in w.run(note, {"text": "x"})[0]

    toolset = w.toolset(held)
    agent = Script([(held, {"text": "x"})]).agent(toolset)
    [invocation] = toolset.resume_sync(agent, agent.run_sync("Go")).ids
    w.server.rest("OPERATOR", "POST", f"/actions/invocations/{invocation}/cancel")
    w.age(held, "3 s")
    assert {one["invocationId"] for one in w.run(held, {"text": "x"}, {"text": "y"})} == {invocation}
    assert len(w.got) == 1


def test_a_halt_is_told_and_uses_no_key(w):
    note = w.action()
    w.server.operator.environment.halt()
    try:
        assert "is halted" in w.run(note, {"text": "x"})[0]
    finally:
        w.server.operator.environment.resume()
    w.run(note, {"text": "y"})
    assert w.got == [{"text": "y"}]


@pytest.mark.parametrize("fault", [None, (503, b"Busy"), (429, b"Slow down"), (429, b'{"message": "Slow down"}')])
def test_a_lost_answer_ends_the_run_and_sends_once(w, fault):
    note, to_lose = w.action(), [100]

    def relay(request, body):
        headers = {
            name: request.headers[name] for name in ("Authorization", "Idempotency-Key") if name in request.headers
        }
        answer = http.request(request.command, request.path, content=body, headers=headers)
        if request.command == "POST" and to_lose[0]:
            to_lose[0] -= 1
            return fault
        return answer.status_code, answer.content

    with httpx.Client(base_url=w.server.settings["ANLYON_BASE_URL"]) as http, listening(relay) as url:
        key, retry = w.server.settings["ANLYON_AGENT_KEY"], RetryConfig(initial_delay=0.001)
        client = Client(api_key=key, base_url=url, retry=retry)
        with pytest.raises(Unanswered, match="may have recorded"):
            w.run(note, [{"text": "x"}] * 2, client=client)
        to_lose[0] = 1
        assert "already exists" in w.run(note, {"text": "Reworded"}, client=client)[0]["guidance"]
        to_lose[0] = 1
        w.run(Action(note, repeatable=True), {"text": "Unkeyed"}, client=client)

        to_lose[0], toolset = 100, w.toolset(client=client)
        agent, ran = with_restart(toolset, [("restart", {"zone": "eu"})])
        with pytest.raises(Unanswered) as lost:
            toolset.resume_sync(agent, agent.run_sync("Go"))
        to_lose[0] = 0
        w.approvals.approve(w.pending())
        assert toolset.resume_sync(agent, lost.value.paused).output == "Done."
    assert w.got == [{"text": "x"}, {"text": "Unkeyed"}]
    assert len(ran) == 1


def test_calls_decided_at_different_times_and_a_second_pause(w):
    first, second, third = (w.action(requiresApproval=True) for _ in range(3))
    script = Script([(first, {"text": "1"}), (second, {"text": "2"})], [(third, {"text": "3"})])

    def approval(action):
        return w.server.agent.actions.invocations(action=action)[0]["approvalId"]

    async def story():
        settings = w.server.settings
        async with AsyncClient(settings["ANLYON_AGENT_KEY"], base_url=settings["ANLYON_BASE_URL"]) as client:
            toolset = w.toolset(first, second, third, client=client, job=lambda deps: f"{w.job} {deps}")
            agent = script.agent(toolset)
            paused = await toolset.resume(agent, await agent.run("Go", deps=1), deps=1)
            assert len(paused.ids) == 2
            w.edit(approval(second), {"text": "Two"})
            w.server.operator.actions.update(second, enabled=False)
            paused = await toolset.resume(agent, paused.dumps(), deps=1, wait=0.2)
            assert (len(paused.ids), script.told) == (2, [])
            w.approvals.deny(approval(first), note="Call instead.")
            with pytest.raises(UserError, match="of the job"):
                await toolset.resume(agent, paused, deps=2)
            paused = await toolset.resume(agent, paused.dumps().encode(), deps=1)
            assert len(paused.ids) == 1
            asyncio.get_running_loop().call_later(0.1, w.approvals.approve, approval(third))
            return await toolset.resume(agent, paused, deps=1, wait=60)

    assert asyncio.run(story()).output == "Done."
    denied, edited, sent = script.told
    assert ("Call instead." in denied["guidance"], sent["grade"]) == (True, "acknowledged")
    assert ('from "2" to "Two"' in edited["guidance"], edited["edit"]) == (True, {"to": {"text": "Two"}})
    assert w.got == [{"text": "Two"}, {"text": "3"}]


def test_the_model_is_told_what_was_edited_and_not_what_is_fixed(w):
    note = w.action(requiresApproval=True)
    toolset, script = w.toolset(Action(note, fixed=lambda _: {"to": "ann"})), Script([(note, {"text": "1"})])
    agent = script.agent(toolset)
    run = agent.run_sync("Go")
    w.edit(w.pending(), {"to": "ann", "text": "One"})
    toolset.resume_sync(agent, run)
    assert (script.told[0]["edit"], w.got) == ({"to": {"text": "One"}}, [{"text": "One", "to": "ann"}])


def test_a_pause_that_an_earlier_release_stored_still_opens():
    paused = Paused.loads((Path(__file__).parent / "paused-0.1.json").read_bytes())
    assert (paused.job, sorted(one[:4] for one in paused.ids)) == ("ticket 42", ["apr_", "inv_"])
    assert paused.output.validated_args["local"]["zone"] == "eu"


def test_a_run_that_starts_over_waits_for_the_first_request(w):
    note = w.action(requiresApproval=True)
    toolset, script = w.toolset(note), Script([(note, {"text": "Reworded"})])
    asyncio.run(Script([(note, {"text": "First"})]).agent(toolset).run("Go"))
    agent = script.agent(toolset)
    run = agent.run_sync("Go")
    w.approvals.approve(w.pending())
    toolset.resume_sync(agent, run)
    assert re.search("already exists.*The provider accepted", script.told[0]["guidance"])
    assert w.got == [{"text": "First"}]


class Window(BaseModel):
    minutes: int
    loud: bool = False
    share: float = 1


def with_restart(toolset, *turns):
    """An agent with local tools, and what they have run with."""
    script, ran = Script(*turns), []
    agent = script.agent(toolset)
    agent.script = script

    @agent.tool(requires_approval=True)
    def restart(run: RunContext, zone: str, hosts: int = 1, force: bool = False, token: bytes = b"") -> str:
        ran.append((zone, hosts, force, token, run.tool_call_metadata["approvalId"]))
        return "Restarted."

    @agent.tool_plain(requires_approval=True)
    def drain(window: Window) -> str:
        ran.append(window)
        return "Drained."

    return agent, ran


def test_a_local_tool_runs_with_just_what_was_approved(w):
    toolset = w.toolset()
    zones = ("plain", "edited", "misedited", "denied")
    calls = [("restart", {"zone": zone, "force": "yes", "token": "t"}, zone) for zone in zones]
    agent, ran = with_restart(toolset, [*calls, ("drain", {"minutes": 5}, "drain")])
    run = agent.run_sync("Go")
    paused = toolset.resume_sync(agent, run)
    assert toolset.resume_sync(agent, run).approvals == paused.approvals
    ids = paused.approvals
    shown = w.approvals.get(ids["edited"])["payload"]
    arguments = {"zone": "edited", "hosts": 1, "force": True, "token": "dA=="}
    assert shown == {"tool": "restart", "job": w.job, "editable": True, "input": arguments}

    w.approvals.approve(ids["plain"])
    w.edit(ids["edited"], {"zone": "edited", "hosts": 3, "token": "dA=="})
    w.edit(ids["misedited"], arguments | {"hosts": "many"})
    w.edit(ids["drain"], {"window": {"minutes": 9, "loud": True}})
    assert isinstance(toolset.resume_sync(agent, paused), Paused)
    assert ran == []
    w.approvals.deny(ids["denied"], note="Not on a Friday.")
    assert toolset.resume_sync(agent, paused.dumps()).output == "Done."
    expected = [("plain", 1, True, b"t", ids["plain"]), ("edited", 3, False, b"t", ids["edited"])]
    assert sorted(ran, key=str) == sorted([*expected, Window(minutes=9, loud=True)], key=str)
    assert 'denied it with the note "Not on a Friday."' in str(agent.script.told)


class Login(BaseModel):
    user: str
    password: SecretStr
    zone: str = Field("all", validation_alias="Zone")


ANN = {"user": "ann", "password": "pw"}
HIDDEN = ANN | {"password": "**********", "zone": "all"}


@pytest.mark.parametrize(
    ("tool", "given", "change", "runs_with"),
    [
        ("wipe", {}, {"share": 2}, (False, 2.0, b"abc", "k", {"a", "b"})),
        ("wipe", {}, {"disks": ["d", "c"]}, (False, 1, b"abc", "k", {"c", "d"})),
        ("wipe", {}, {"disks": ["c", "d"]}, (False, 1, b"abc", "k", {"c", "d"})),
        ("wipe", {}, {"force": "true"}, None),  # which a policy on force == true does not match
        ("wipe", {}, {"force": 1}, None),
        ("wipe", {}, {"force": "perhaps"}, None),
        ("wipe", {}, {"token": "eHl6"}, None),  # would be those four letters, and not what they encode
        ("log_in", ANN, {"login": HIDDEN | {"user": "bo"}}, ("bo", "pw", "all")),
        ("log_in", ANN, {"login": HIDDEN | {"usr": "bo"}}, None),
        ("log_in", ANN | {"Zone": "eu"}, {"login": HIDDEN | {"user": "bo", "zone": "eu"}}, None),
        ("log_in_all", {"logins": [ANN, ANN]}, {"logins": [HIDDEN]}, None),
    ],
)
def test_an_edited_tool_runs_with_the_edit_or_not_at_all(w, tool, given, change, runs_with):
    toolset, script, ran = w.toolset(), Script([(tool, given)]), []
    agent, secret, both = script.agent(toolset), SecretStr("k"), frozenset("ab")

    @agent.tool_plain(requires_approval=True)
    def wipe(
        force: bool = False,
        share: float = 1,
        token: bytes = b"abc",
        key: SecretStr = secret,
        disks: frozenset[str] = both,
    ):
        ran.append((force, share, token, key.get_secret_value(), disks))

    @agent.tool_plain(requires_approval=True)
    def log_in(login: Login):
        ran.append((login.user, login.password.get_secret_value(), login.zone))

    @agent.tool_plain(requires_approval=True)
    def log_in_all(logins: list[Login]):
        ran.append(logins)

    paused = toolset.resume_sync(agent, agent.run_sync("Go"))
    [approval] = paused.ids
    w.edit(approval, w.approvals.get(approval)["payload"]["input"] | change)
    assert toolset.resume_sync(agent, paused.dumps()).output == "Done."
    assert ran == ([runs_with] if runs_with else [])
    assert ("a person edited its arguments" in str(script.told)) == (runs_with is None)


def test_a_call_through_a_gate_tool_is_not_offered_for_editing(w):
    ops, ran = Capability(id="ops"), []

    @ops.tool_plain(requires_approval=True)
    def restart(zone: str) -> str:
        ran.append(zone)
        return "Restarted."

    def answer(messages, info):
        call = ToolCallPart(info.function_tools[0].name, {"tool_name": "restart", "args_json": '{"zone": "eu"}'})
        return ModelResponse(parts=[TextPart("Done.") if ran else call])

    toolset = w.toolset()
    agent = Agent(
        FunctionModel(answer), capabilities=[ops.with_authority("none")], output_type=[str, DeferredToolRequests]
    )
    paused = toolset.resume_sync(agent, agent.run_sync("Go"))
    with pytest.raises(AssertionError, match="cannot change"):
        w.edit(w.pending(), {"zone": "us"})
    w.approvals.approve(w.pending())
    assert (toolset.resume_sync(agent, paused.dumps()).output, ran) == ("Done.", ["eu"])


def test_a_streamed_run_is_resumed_only_with_validated_arguments(w):
    toolset, agent = w.toolset(), Agent(TestModel(), output_type=[str, DeferredToolRequests])

    @agent.tool_plain(requires_approval=True)
    def restart(force: bool = True) -> str:
        return "Restarted."

    async def story():
        async with agent.run_stream("Go") as streamed:
            calls = await streamed.get_output()
        conversation = Conversation(messages=streamed.all_messages(), deferred_tool_requests=calls)
        for run in (streamed, Paused(job=w.job, conversation=conversation)):
            with pytest.raises(UserError, match="run_stream_events"):
                await toolset.resume(agent, run)
        async with agent.run_stream_events("Go") as events:
            last = [event async for event in events][-1]
        return await toolset.resume(agent, last.result)

    assert w.approvals.get(*asyncio.run(story()).ids)["payload"]["input"] == {"force": True}


def test_too_many_pending_approvals_are_told_and_use_no_key(w):
    note, key = w.action(requiresApproval=True), w.server.settings["ANLYON_AGENT_KEY"]
    toolset = w.toolset(note, client=w.server.client(key, retry=RetryConfig(initial_delay=0.001, max_delay=0.001)))
    agent, ran = with_restart(toolset, [(note, {"text": "x"})], [("restart", {"zone": "eu"})])
    w.server.agent.approvals.request(title="So that there is a count")
    recount = "UPDATE tallies SET count = count + {} WHERE list = 'approvals' AND state = 'pending'"
    w.server.sql(recount.format(1000))
    try:
        assert toolset.resume_sync(agent, agent.run_sync("Go")).output == "Done."
    finally:
        w.server.sql(recount.format(-1000))
    action, local = agent.script.told
    assert re.match("This call was not carried out.*1000 approvals pending", action)
    assert re.match("This was not done, because nobody could be asked.*1000 approvals pending", local)
    assert (ran, w.server.agent.actions.invocations(action=note).data) == ([], [])
    assert isinstance(toolset.resume_sync(agent, agent.run_sync("Go")), Paused)


def test_a_pause_that_outlives_erasure_runs_nothing_and_sends_nothing_again(w):
    note = w.action(requiresApproval=True)
    toolset, calls = w.toolset(note), [(note, {"text": "x"}), ("restart", {"zone": "eu"}, "local")]
    agent, ran = with_restart(toolset, calls)
    paused = toolset.resume_sync(agent, agent.run_sync("Go"))
    local, [sent] = paused.approvals["local"], w.server.agent.actions.invocations(action=note)
    w.edit(local, {"zone": "us"})
    w.edit(sent["approvalId"], {"text": "y"})
    w.age(note, "8 days")
    w.server.sql(f"UPDATE approvals SET decided_at = decided_at - interval '8 days' WHERE id = '{local}'")
    for table in ("invocations", "approvals"):  # erasure stops at the first young row
        w.server.sql(f"UPDATE {table} SET created_at = created_at - interval '8 days'")
    with w.server.erasing():
        while not all(w.approvals.get(one)["payload"].get("erased") for one in (local, sent["approvalId"])):
            time.sleep(0.1)

    assert toolset.resume_sync(agent, paused.dumps()).output == "Done."
    assert ("it was erased" in str(agent.script.told), ran) == (True, [])
    resumed = next(one for one in agent.script.told if isinstance(one, dict))
    repeated, reworded = w.run(note, {"text": "x"}, {"text": "z"})
    assert resumed == repeated
    assert (sorted(resumed), resumed["grade"]) == (["grade", "guidance", "invocationId"], "acknowledged")
    assert ("been erased" in resumed["guidance"], "already exists" in reworded["guidance"]) == (True, True)
    assert w.got == [{"text": "y"}]


def test_one_approval_never_covers_a_second_call(w):
    toolset, call = w.toolset(), ("restart", {"zone": "eu"}, "call_0")
    agent, ran = with_restart(toolset, [call], [call])
    first = toolset.resume_sync(agent, agent.run_sync("Go", conversation_id="c"))
    w.approvals.approve(w.pending())
    second = toolset.resume_sync(agent, first)
    started_over = toolset.resume_sync(agent, agent.run_sync("Go", conversation_id="c"))
    assert (len(first.ids | second.ids | started_over.ids), len(ran)) == (3, 1)


def test_policies_decide_a_local_tool_at_once(w):
    for effect, test in (("auto_approve", "!input.input.force"), ("auto_deny", "true")):
        condition = f'has(input.job) && input.job == "{w.job}" && {test}'
        w.server.operator.approval_policies.create(name=effect, match_kind="custom", effect=effect, condition=condition)
    toolset = w.toolset()
    turns = [[("restart", arguments)] for arguments in ({"zone": "a"}, {"zone": "b", "force": "on"}, {"zone": "\0"})]
    agent, ran = with_restart(toolset, *turns, [("drain", {"minutes": 1, "share": "inf"})])
    assert toolset.resume_sync(agent, agent.run_sync("Go")).output == "Done."
    assert [one[0] for one in ran] == ["a"]
    assert ("a policy denied it" in agent.script.told[1], "U+0000" in agent.script.told[2]) == (True, True)
    assert "nobody could be shown it" in agent.script.told[3]


def test_a_tool_that_asks_for_ever_is_stopped(w):
    toolset = w.toolset()
    agent = Script([("insist", {})]).agent(toolset)

    @agent.tool_plain
    def insist() -> str:
        raise ApprovalRequired

    paused = toolset.resume_sync(agent, agent.run_sync("Go"))
    w.approvals.approve(w.pending())
    with pytest.raises(UserError, match="tool_call_approved"):
        toolset.resume_sync(agent, paused)


def test_an_expired_approval_denies_a_local_tool(w):
    toolset = w.toolset(approval_expires_in_seconds=60)
    agent, ran = with_restart(toolset, [("restart", {"zone": "eu"})])
    paused = toolset.resume_sync(agent, agent.run_sync("Go"))
    hurry = "UPDATE approvals SET expires_at = expires_at - interval '60 s' WHERE id = '{}'"
    w.server.sql(hurry.format(*paused.ids))
    assert toolset.resume_sync(agent, paused, wait=30).output == "Done."
    assert ("before it expired" in agent.script.told[0], ran) == (True, [])


def test_calls_that_the_users_own_tools_defer_are_theirs_to_answer(w):
    toolset, script = w.toolset(), Script([("ask_user", {}, "mine")])
    agent = script.agent(toolset)

    @agent.tool_plain
    def ask_user() -> str:
        raise CallDeferred

    paused = toolset.resume_sync(agent, agent.run_sync("Go"), wait=600)
    toolset.resume_sync(agent, paused, deferred_tool_results=DeferredToolResults(calls={"mine": "Blue"}))
    assert script.told == ["Blue"]
