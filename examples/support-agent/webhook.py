"""The same agent, resumed by anlyond's webhooks. `serve` listens for them, and `ask` opens a ticket."""

import argparse
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from agent import Ticket, scripted, work_on
from anlyon import Receiver
from anlyond_pydantic_ai import Paused
from pydantic_ai.models import Model
from pydantic_ai.models.function import FunctionModel

LONGEST_EVENT = 1 << 20


@contextmanager
def locked() -> Iterator[sqlite3.Connection]:
    """One process at a time, and a crash undoes its changes. In Postgres, lock only the ticket's row."""
    with closing(sqlite3.connect("tickets.db", timeout=25)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("CREATE TABLE IF NOT EXISTS paused (number INTEGER PRIMARY KEY, customer TEXT, run TEXT, ids TEXT)")
        yield db


def advance(db: sqlite3.Connection, ticket: Ticket, question: str, model: Model | str) -> None:
    row = db.execute("DELETE FROM paused WHERE number = ? RETURNING run", [ticket.number]).fetchone()
    outcome = work_on(ticket, question, row[0] if row else None, model)
    if isinstance(outcome, Paused):
        row = (ticket.number, ticket.customer, outcome.dumps(), json.dumps(sorted(outcome.ids)))
        db.execute("INSERT INTO paused VALUES (?, ?, ?, ?)", row)
    print(f"Ticket {ticket.number}: {'waiting' if isinstance(outcome, Paused) else outcome}", flush=True)


def serve(port: int, receiver: Receiver, model: Model | str) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self) -> None:
            length = self.headers.get("Content-Length", "")
            size = int(length) if length.isdecimal() else 0
            body = self.rfile.read(min(size, LONGEST_EVENT)).decode(errors="replace")
            if not receiver.verify(signature=self.headers.get("Anlyon-Signature"), body=body):
                self.send_error(401)
                return
            # The event only says which ticket to look at, and the outcome is read from anlyond. So a repeat finds
            # nothing to do, order does not matter, and one that comes before the pause is stored waits for the lock.
            data = json.loads(body)["data"]
            with locked() as db:
                waiting = "SELECT DISTINCT number, customer FROM paused, json_each(ids) WHERE value IN (?, ?)"
                for row in db.execute(waiting, [data.get("invocationId"), data.get("approvalId")]).fetchall():
                    advance(db, Ticket(*row), "", model)
            # After an exception there is no answer, and anlyond sends the event again.
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", port), Handler) as listener:
        print(f"Listening at http://127.0.0.1:{listener.server_port}/", flush=True)
        listener.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=FunctionModel(scripted), help="a Pydantic AI model; scripted by default")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("serve").add_argument("--port", type=int, default=8000)
    ask = commands.add_parser("ask")
    ask.add_argument("number", type=int)
    ask.add_argument("customer")
    ask.add_argument("question")
    args = parser.parse_args()
    if args.command == "serve":
        serve(args.port, Receiver(os.environ["WEBHOOK_SECRET"]), args.model)
    else:
        with locked() as tickets:
            advance(tickets, Ticket(args.number, args.customer), args.question, args.model)
