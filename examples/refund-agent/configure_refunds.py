"""The operator's half: a credential, an action, who must approve, and a cap. Safe to run again."""

import os

from anlyon import Client

ACTION = "refund-order"
POLICY = "refunds up to 50 euros"
LIMIT = "refunds a day"


def configure(operator: Client, stripe_key: str, account: str) -> None:
    operator.secrets.put("REFUNDS_STRIPE_KEY", value=stripe_key, allowed_hosts=["api.stripe.com"])

    if all(limit["name"] != LIMIT for limit in operator.impact_limits.list()):
        operator.impact_limits.create(
            name=LIMIT, action_name=ACTION, dimension="money", currency="eur", period="day", amount=500_00
        )
    if all(action["name"] != ACTION for action in operator.actions.list()):
        operator.actions.create(
            name=ACTION,
            description="Give a customer money back.",
            requires_approval=True,
            adapter={
                "type": "stripe.refund",
                "credentialSecret": "REFUNDS_STRIPE_KEY",
                "config": {"account": account, "mode": "test", "currency": "eur"},
            },
        )
    if all(policy["name"] != POLICY for policy in operator.approval_policies.list()):
        operator.approval_policies.create(
            name=POLICY,
            match_kind="action",
            match_action_name=ACTION,
            condition="impact.money <= 5000",
            effect="auto_approve",
        )


if __name__ == "__main__":
    with Client(api_key=os.environ["ANLYON_OPERATOR_KEY"], base_url=os.environ["ANLYON_BASE_URL"]) as client:
        configure(client, os.environ["STRIPE_API_KEY"], os.environ["STRIPE_ACCOUNT"])
