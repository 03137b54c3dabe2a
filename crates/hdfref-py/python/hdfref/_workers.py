"""Hands secrets to the workers of a running Dask client, beside the pickles that lack them."""

import asyncio
import inspect
from typing import Any
from weakref import WeakKeyDictionary

import distributed

from hdfref import _vault

_shared: WeakKeyDictionary[distributed.Client, dict[str, Any]] = WeakKeyDictionary()


class Courier(distributed.WorkerPlugin):
    """As a plugin, it also reaches the workers that join later."""

    def __init__(self, ticket: str, held: _vault.Secrets) -> None:
        self.ticket, self.held = ticket, held

    def setup(self, worker: Any) -> None:
        _vault.accept(self.ticket, self.held)


def share(ticket: str, held: _vault.Secrets) -> None:
    try:
        client = distributed.default_client()
    except ValueError:
        return
    sent = _shared.setdefault(client, {})
    if client.status == "running" and ticket not in sent:
        sending = client.register_plugin(Courier(ticket, held), name=f"hdfref-{ticket}")
        # On the client's own loop there is no waiting. The task is kept, so that it runs.
        sent[ticket] = asyncio.ensure_future(sending) if inspect.isawaitable(sending) else None
