"""The agent's half: refund an order, wait if a person must decide, and report the outcome.

It can be stopped and run again at any point, since the order is the operation key.
"""

import argparse
import os
import time
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from anlyon import AnlyonError, Client
from pydantic import Field
from pydantic_ai import Agent, ModelMessage, ModelResponse, RunContext, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel

PATIENCE_SECONDS = 600


@dataclass
class Order:
    anlyon: Client
    number: str
    payment: str


clerk = Agent(deps_type=Order, instructions="Refund what the customer asks, once. Then say what the tool told you.")


@clerk.tool
def refund_order(run: RunContext[Order], euros: Annotated[Decimal, Field(gt=0, decimal_places=2)]) -> str:
    """Give the customer money back for this order."""
    order, actions = run.deps, run.deps.anlyon.actions
    refund = {"paymentIntent": order.payment, "amount": int(euros * 100), "currency": "eur"}
    key = f"refund {order.number}"
    try:
        receipt = actions.invoke("refund-order", refund, operation_key=key)
    except AnlyonError as error:
        earlier = error.details or {}
        if "guidance" not in earlier:
            raise
        if earlier["grade"] not in ("failed", "refused"):
            return f"This order has been dealt with. {earlier['guidance']}"
        receipt = {"id": earlier["invocationId"], "grade": earlier["grade"]}
    # These two prove that no money moved, so the key may be used once more.
    if receipt["grade"] in ("failed", "refused"):
        try:
            receipt = actions.invoke("refund-order", refund, operation_key=key, retry_of=receipt["id"])
        except AnlyonError as error:
            return str(error)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while receipt["grade"] == "pending" and time.monotonic() < deadline:
        time.sleep(1)
        receipt = actions.invocation(receipt["id"])
    return str(receipt["guidance"])


def scripted(euros: str) -> FunctionModel:
    """Stands in for a language model: it asks for the refund, and repeats what the tool says."""

    def answer(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
        last = messages[-1].parts[-1]
        if isinstance(last, ToolReturnPart):
            return ModelResponse(parts=[TextPart(str(last.content))])
        return ModelResponse(parts=[ToolCallPart("refund_order", {"euros": euros})])

    return FunctionModel(answer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("order")
    parser.add_argument("payment", help="Stripe's id of the order's payment")
    parser.add_argument("euros")
    parser.add_argument("--model", help="a Pydantic AI model; scripted by default")
    args = parser.parse_args()
    with Client(api_key=os.environ["ANLYON_AGENT_KEY"]) as client:
        request, this = f"Please refund {args.euros} euros.", Order(client, args.order, args.payment)
        print(clerk.run_sync(request, deps=this, model=args.model or scripted(args.euros)).output)
