import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from anlyon import Receiver
from standardwebhooks import Webhook, WebhookVerificationError

EMAIL = {"from": "support@mail.example.com", "to": "ann@example.com", "subject": "Grüße", "text": "Hello"}


@pytest.fixture
def endpoint():
    """A subscriber on loopback. It answers with its `status`, and puts what it gets in `calls`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            self.send_response(listener.status)
            self.end_headers()
            listener.calls.put((dict(self.headers), body))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.status, listener.calls, listener.url = 200, queue.Queue(), f"http://127.0.0.1:{listener.server_port}/"
        threading.Thread(target=listener.serve_forever).start()
        yield listener
        listener.shutdown()


def test_both_libraries_verify_a_delivery(server, endpoint):
    events = server.operator.events
    secret = events.create_subscription("anlyon", url=endpoint.url, event_types=["action.succeeded"]).data["secret"]
    asked = server.agent.actions.invoke("sample-email", EMAIL, operation_key="grüße:1").data
    server.approver.approvals.approve(asked["approvalId"])
    headers, body = endpoint.calls.get(timeout=60)

    environment, signature = server.operator.environment.get().data["id"], headers["Anlyon-Signature"]
    assert Receiver(secret).verify(signature=signature, body=body)
    assert Receiver(secret, expected_environment_id=environment).verify(signature=signature, body=body)
    assert not Receiver(secret, expected_environment_id="another").verify(signature=signature, body=body)
    assert not Receiver(secret).verify(signature=signature, body=body + " ")

    event = Webhook(secret).verify(body, headers)
    assert (event["data"]["operationKey"], event["data"]["grade"]) == ("grüße:1", "confirmed")
    assert events.get(event["id"]).data["data"] == event["data"]
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body + " ", headers)


def test_a_dead_letter_is_redelivered(server, endpoint):
    operator, endpoint.status = server.operator, 410
    subscription = operator.events.create_subscription("anlyon", url=endpoint.url, generate_secret=True).data
    operator.environment.halt()
    _, body = endpoint.calls.get(timeout=60)
    for _ in range(10_000):
        if operator.dlq.stats().data["totalFailed"]:
            break
    [letter] = operator.dlq.list().data
    assert json.loads(operator.dlq.get(letter["messageId"]).data["body"])["type"] == "environment.halted"

    endpoint.status = 200
    operator.events.update_subscription(subscription["id"], enabled=True)
    operator.dlq.retry(letter["messageId"])
    assert endpoint.calls.get(timeout=60)[1] == body


def test_the_stream_resumes_from_a_cursor(server):
    server.operator.environment.halt()
    [halted] = server.operator.events.list(type="environment.halted").data
    server.operator.environment.resume()
    stream = server.approver.stream(cursor=halted["id"])
    assert next(stream)["type"] == "environment.resumed"
    server.operator.environment.halt(reason="Live")
    assert next(stream)["data"]["reason"] == "Live"
