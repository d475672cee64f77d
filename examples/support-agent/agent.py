"""The agent's half: answer a ticket, pause while a person decides, and report the outcome.

Run it once to ask, and again with the same ticket to carry on.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from anlyond_pydantic_ai import Action, ActionToolset, Paused
from pydantic_ai import Agent, DeferredToolRequests, ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel


@dataclass
class Ticket:
    number: int
    customer: str


reply = Action[Ticket](
    "reply-to-ticket",
    fixed=lambda ticket: {"from": "Help <help@mail.example.com>", "to": [ticket.customer]},
    fields=["subject", "text"],
)
# The operation key comes from the ticket and not from the model, so a repeat cannot send again.
actions = ActionToolset[Ticket](job=lambda ticket: f"ticket {ticket.number}", actions=[reply])
helpdesk = Agent[Ticket, str | DeferredToolRequests](
    deps_type=Ticket,
    toolsets=[actions],
    output_type=[str, DeferredToolRequests],
    instructions="Answer the customer with the reply tool, once. Then say what the tool told you.",
)


def work_on(ticket: Ticket, question: str, stored: str | None, model: Model | str) -> Paused | str:
    """Take the conversation as far as it can go: to its last words, or to a pause."""
    begun = stored or helpdesk.run_sync(question, deps=ticket, model=model)
    run = actions.resume_sync(helpdesk, begun, deps=ticket, model=model)
    return run if isinstance(run, Paused) else str(run.output)


def scripted(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """Stands in for a language model: it replies once, and repeats what the tool says."""
    last = messages[-1].parts[-1]
    if isinstance(last, ToolReturnPart):
        return ModelResponse(
            parts=[TextPart(last.model_response_object().get("guidance") or last.model_response_str())]
        )
    return ModelResponse(parts=[ToolCallPart(reply.name, {"subject": "Your ticket", "text": "We are on it."})])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("number", type=int)
    parser.add_argument("customer")
    parser.add_argument("question")
    parser.add_argument("--model", default=FunctionModel(scripted), help="a Pydantic AI model; scripted by default")
    args = parser.parse_args()
    saved = Path(f"ticket-{args.number}.json")
    stored = saved.read_text("utf-8") if saved.exists() else None
    outcome = work_on(Ticket(args.number, args.customer), args.question, stored, args.model)
    if isinstance(outcome, Paused):
        saved.write_text(outcome.dumps(), "utf-8")
        print("Still waiting." if stored else "Waiting for an approver.")
    else:
        saved.unlink(missing_ok=True)
        print(outcome)
