"""The agent's half: answer a ticket, pause while a person decides, and report the outcome.

Run it once to ask, and again with the same ticket to carry on.
"""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path

from anlyon import AnlyonError, Client
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    AgentRunResult,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessage,
    ModelResponse,
    ModelRetry,
    RunContext,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel


@dataclass
class Ticket:
    anlyon: Client
    number: int
    customer: str


class Paused(BaseModel):
    """What must outlive the process while a person decides."""

    messages: list[ModelMessage]
    invocations: dict[str, str]  # by tool call


helpdesk = Agent(
    deps_type=Ticket,
    output_type=[str, DeferredToolRequests],
    instructions="Answer the customer with the reply tool, once. Then say what the tool told you.",
)


@helpdesk.tool
def reply(run: RunContext[Ticket], subject: str, text: str) -> str:
    """Email the customer who opened this ticket."""
    ticket = run.deps
    email = {"from": "Help <help@mail.example.com>", "to": [ticket.customer], "subject": subject, "text": text}
    try:
        # The key comes from the ticket and not from the model, so a repeat cannot send again.
        receipt = ticket.anlyon.actions.invoke("reply-to-ticket", email, operation_key=f"ticket {ticket.number}")
    except AnlyonError as error:
        if error.details and "invocationId" in error.details:
            return f"This ticket already has a reply. {error.details['guidance']}"
        if error.is_validation_error:
            raise ModelRetry(str(error)) from error
        raise
    if receipt["grade"] == "pending":
        raise CallDeferred(metadata={"invocation": receipt["id"]})
    return str(receipt["guidance"])


def work_on(ticket: Ticket, question: str, model: Model | str, saved: Path) -> str:
    """Take the conversation as far as it can go, and say where it stands."""
    result: AgentRunResult[str | DeferredToolRequests]
    if saved.exists():
        paused = Paused.model_validate_json(saved.read_bytes())
        receipts = {call: ticket.anlyon.actions.invocation(found) for call, found in paused.invocations.items()}
        if any(receipt["grade"] == "pending" for receipt in receipts.values()):
            return "Still waiting."
        answers = DeferredToolResults(calls={call: receipt["guidance"] for call, receipt in receipts.items()})
        result = helpdesk.run_sync(
            message_history=paused.messages, deferred_tool_results=answers, deps=ticket, model=model
        )
    else:
        result = helpdesk.run_sync(question, deps=ticket, model=model)

    if isinstance(result.output, str):
        saved.unlink(missing_ok=True)
        return result.output
    invocations = {call: metadata["invocation"] for call, metadata in result.output.metadata.items()}
    saved.write_text(Paused(messages=result.all_messages(), invocations=invocations).model_dump_json(), "utf-8")
    return "Waiting for an approver."


def scripted(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """Stands in for a language model: it replies once, and repeats what the tool says."""
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        return ModelResponse(parts=[TextPart(str(last.content))])
    return ModelResponse(parts=[ToolCallPart("reply", {"subject": "Your ticket", "text": "We are on it."})])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", type=int)
    parser.add_argument("customer")
    parser.add_argument("question")
    parser.add_argument("--model", default=FunctionModel(scripted), help="a Pydantic AI model; scripted by default")
    args = parser.parse_args()
    with Client(api_key=os.environ["ANLYON_AGENT_KEY"]) as client:
        this = Ticket(client, args.number, args.customer)
        print(work_on(this, args.question, args.model, Path(f"ticket-{args.number}.json")))
