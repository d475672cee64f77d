"""The operator's half: a credential, an action and a cap. Safe to run again."""

import os

from anlyon import Client

ACTION = "reply-to-ticket"
LIMIT = "ticket replies a day"


def configure(operator: Client, resend_key: str) -> None:
    operator.secrets.put("TICKETS_RESEND_KEY", value=resend_key, allowed_hosts=["api.resend.com"])

    if all(action["name"] != ACTION for action in operator.actions.list()):
        operator.actions.create(
            name=ACTION,
            description="Answer a customer's ticket by email.",
            requires_approval=True,
            adapter={
                "type": "resend.email_send",
                "credentialSecret": "TICKETS_RESEND_KEY",
                "config": {"domain": "mail.example.com", "fromAddresses": ["help@mail.example.com"]},
            },
        )

    if all(limit["name"] != LIMIT for limit in operator.impact_limits.list()):
        operator.impact_limits.create(name=LIMIT, action_name=ACTION, dimension="emails", period="day", amount=50)


if __name__ == "__main__":
    with Client(api_key=os.environ["ANLYON_OPERATOR_KEY"], base_url=os.environ["ANLYON_BASE_URL"]) as client:
        configure(client, os.environ["RESEND_API_KEY"])
