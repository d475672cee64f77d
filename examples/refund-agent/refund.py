"""The agent's half: refund an order, wait if a person must decide, and report the outcome.

It can be stopped and run again at any point, since the operation key comes from the order.
"""

import argparse
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

from anlyond_pydantic_ai import ActionToolset, Paused
from pydantic import Field
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    ModelMessage,
    ModelResponse,
    RunContext,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models.function import AgentInfo, FunctionModel

PATIENCE_SECONDS = 600


@dataclass
class Order:
    number: str
    payment: str


actions = ActionToolset[Order](job=lambda order: f"order {order.number}")
clerk = Agent[Order, str | DeferredToolRequests](
    deps_type=Order,
    output_type=[str, DeferredToolRequests],
    instructions="Refund what the customer asks, once. Then say what the tool told you.",
)


# A tool of our own, so that the model deals in euros and not in cents.
@clerk.tool
async def refund_order(run: RunContext[Order], euros: Annotated[Decimal, Field(gt=0, decimal_places=2)]) -> Any:
    """Give the customer money back for this order."""
    refund = {"paymentIntent": run.deps.payment, "amount": int(euros * 100), "currency": "eur"}
    return await actions.invoke(run.deps, "refund-order", refund)


def scripted(euros: str) -> FunctionModel:
    """Stands in for a language model: it asks for the refund, and repeats what the tool says."""

    def answer(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
        last = messages[-1].parts[-1]
        if isinstance(last, ToolReturnPart):
            return ModelResponse(
                parts=[TextPart(last.model_response_object().get("guidance") or last.model_response_str())]
            )
        return ModelResponse(parts=[ToolCallPart("refund_order", {"euros": euros})])

    return FunctionModel(answer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("order")
    parser.add_argument("payment", help="Stripe's id of the order's payment")
    parser.add_argument("euros")
    parser.add_argument("--model", help="a Pydantic AI model; scripted by default")
    args = parser.parse_args()
    order, model = Order(args.order, args.payment), args.model or scripted(args.euros)
    asked = clerk.run_sync(f"Please refund {args.euros} euros.", deps=order, model=model)
    run = actions.resume_sync(clerk, asked, deps=order, model=model, wait=PATIENCE_SECONDS)
    print("Still waiting. Run this again later." if isinstance(run, Paused) else run.output)
