"""The secrets of this process, by the tickets that stand for them in pickles."""

import secrets
from collections.abc import Hashable
from typing import Any, NamedTuple


class Secrets(NamedTuple):
    """All that an `Access` has and a pickle must not."""

    options: dict[str, Any]
    keyring: str
    mounts: dict[str, Any]


_by_ticket: dict[str, Secrets] = {}
_tickets: dict[Hashable, str] = {}


def deposit(held: Secrets, identity: Hashable) -> str:
    """The ticket for `held`. It is random, and the same for all secrets of one `identity`."""
    ticket = _tickets.setdefault(identity, secrets.token_hex(16))
    accept(ticket, held)
    return ticket


def accept(ticket: str, held: Secrets) -> None:
    _by_ticket[ticket] = held


def find(ticket: str | None) -> Secrets | None:
    return _by_ticket.get(ticket or "")
