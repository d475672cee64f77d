"""The refund agent, run as its README says."""

import pytest


def test_40_euros_go_straight_through_once(server, refunds):
    assert "record confirms it" in refunds.ask(40).told()
    assert "record confirms it" in refunds.ask(40).told()
    assert "already exists" in refunds.ask(41).told()
    assert server.refunds_made() == ["€40.00 EUR"]


def test_an_order_that_the_cap_refused_is_refunded_once_there_is_room(server, refunds):
    limits = server.operator.impact_limits
    limits.update(limits.list()[-1]["id"], amount=10_00)
    assert "has €10.00 EUR left" in refunds.ask(40).told()
    limits.update(limits.list()[-1]["id"], amount=100_00)
    assert "record confirms it" in refunds.ask(30).told()
    assert server.refunds_made() == ["€30.00 EUR"]


@pytest.mark.parametrize(
    ("verb", "ballot", "told", "made"),
    [
        ("approve", {}, "record confirms it", ["€120.00 EUR"]),
        ("deny", {"note": "Over 100 needs a manager."}, "Over 100 needs a manager.", []),
        (
            "approve",
            {"input": {"paymentIntent": "pi_1002", "amount": 5000, "currency": "eur"}},
            "to 5000 (€50.00 EUR); after that edit, this was sent",
            ["€50.00 EUR"],
        ),
    ],
)
def test_120_euros_wait_for_a_person(server, refunds, verb, ballot, told, made):
    server.rest("APPROVER", "POST", f"/approvals/{refunds.ask(120).approval()}/{verb}", ballot)
    assert told in refunds.told()
    assert server.refunds_made() == made
