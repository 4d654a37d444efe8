"""Kopf's watches feed the stores, whose listeners only enqueue.

They are read directly, and not through handlers. Kopf starts a worker for each object, one for each turn of the event
loop: in a storm that is forty a second, and a critical alert would wait unseen behind those that came before it. The
streams are not in kopf's public interface, which is why pyproject.toml holds it to one minor version.
"""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import kopf
from kopf._cogs.clients import auth, errors, watching
from kopf._cogs.structs.credentials import Vault
from kopf._cogs.structs.references import NamespaceName
from multidict import CIMultiDict

from nodetriage.api.node import Node
from nodetriage.cluster.client import PAGE, ApiError, Client, Headers
from nodetriage.cluster.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class _Connection(kopf.ConnectionInfo):
    identity: Headers

    def as_http_headers(self) -> Any:
        return CIMultiDict([*super().as_http_headers().items(), *self.identity])


async def watch(client: Client, stores: Sequence[Store[Any]]) -> None:
    """Runs until it is cancelled, or until a watch fails for good."""
    auth.vault_var.set(vault := Vault())
    try:
        async with asyncio.TaskGroup() as tasks:
            for store in stores:
                tasks.create_task(_follow(store, client.namespace))
            while True:
                await vault.wait_for_emptiness()  # At first, and whenever the API server refuses the token.
                connection = _Connection(**await client.credentials(), identity=client.identity, trust_env=True)
                await vault.populate({"client": connection})
    finally:
        await vault.close()


async def _follow(store: Store[Any], namespace: str) -> None:
    kind, namespaced = store.kind, store.kind is not Node
    group, _, version = kind.api_version.rpartition("/")
    events = watching.infinite_watch(
        settings=_settings(),
        resource=kopf.Resource(group, version, kind.plural, namespaced=namespaced),
        namespace=NamespaceName(namespace) if namespaced else None,
    )
    try:
        async for event in events:
            if not isinstance(event, watching.Bookmark) and event["type"] != "BOOKMARK":
                try:
                    store.on_event(event["type"], event["object"])
                except Exception:
                    log.exception("%s %s cannot be taken in", kind.kind, event["object"]["metadata"]["name"])
    except errors.APIError as error:
        why = f"a watch ended for good (HTTP {error.status}); was a CRD or a right removed?"
        raise ApiError(error.status, why) from None
    except kopf.LoginError:
        raise ApiError(401, "a watch ended for good, as the API server no longer takes our credentials") from None


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.watching.server_timeout = 540
    settings.watching.client_timeout = 570
    settings.watching.connect_timeout = 10
    settings.watching.chunk_size = PAGE
    settings.networking.error_backoffs = [1] * 5 + [2] * 300
    return settings
