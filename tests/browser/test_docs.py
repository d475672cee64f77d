"""The API's reference, which needs no sign-in."""

from collections.abc import Callable
from typing import Any

from playwright.sync_api import expect
from visitor import Visitor


def test_a_reader_finds_an_operation_and_its_receipt(
    visit: Callable[..., Visitor], shared_server: Any, screen: str
) -> None:
    reader = visit(shared_server, screen)
    asked: list[str] = []
    reader.page.on("request", lambda request: asked.append(request.url))
    reader.page.goto(f"{reader.origin}/docs")
    reader.sees_heading("API reference").is_accessible().follow("Ask for an action to be done")
    invoke = reader.sees_heading("Invocations").page.locator("#invoke")
    expect(invoke.get_by_role("heading", level=2)).to_be_in_viewport()
    expect(invoke).to_contain_text("Needs actions:invoke.")
    invoke.get_by_role("link", name="Invocation", exact=True).first.click()
    expect(reader.page.locator("#object-Invocation").get_by_text("guidance", exact=True)).to_be_in_viewport()
    reader.go("Secrets").is_accessible()
    assert [url for url in asked if not url.startswith(reader.origin)] == []


def test_no_topic_is_wider_than_a_phone(visit: Callable[..., Visitor], shared_server: Any) -> None:
    reader = visit(shared_server, "phone")
    reader.page.goto(f"{reader.origin}/docs")
    topics = reader.main.get_by_role("heading", level=2).all_inner_texts()
    assert "Webhooks" in topics
    for topic in topics:
        reader.page.goto(f"{reader.origin}/docs/{topic.lower()}")
        assert reader.sees_heading(topic).page.evaluate("document.documentElement.scrollWidth") <= 375, topic
