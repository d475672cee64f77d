"""The operator's half of webhook.py: subscribes its address to every decision, and prints the signing secret."""

import os
import sys

from anlyon import Client

DECISIONS = [
    *("action.succeeded", "action.failed", "action.unknown"),
    *("approval.approved", "approval.denied", "approval.expired"),
]

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python subscribe.py URL")
    with Client(api_key=os.environ["ANLYON_OPERATOR_KEY"], base_url=os.environ["ANLYON_BASE_URL"]) as operator:
        print(operator.events.create_subscription("anlyon", url=sys.argv[1], event_types=DECISIONS)["secret"])
