"""The stores and their watches, against the API server."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest

from lab.namespace import resource
from nodetriage.api.alert import Alert
from nodetriage.cluster.client import ApiError, Conflict, NotFound, connect
from nodetriage.cluster.store import Store
from nodetriage.cluster.watch import watch


@pytest.fixture
def sign_in(namespace, tmp_path, monkeypatch):
    def connect_as(**changes):
        config = json.loads(namespace.cluster.kubeconfig.read_text())
        config["users"][0]["user"] |= changes
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
        return connect(namespace.name)

    return connect_as


@asynccontextmanager
async def watched(client, store):
    task = asyncio.create_task(watch(client, [store]))
    yield
    task.cancel()
    await asyncio.wait({task})


async def test_an_object_that_breaks_a_listener_stops_no_other(namespace, sign_in):
    seen = asyncio.Event()

    def listener(_, new):
        if new.name == "a-poison":
            raise ValueError
        seen.set()

    namespace.fire("a-poison", "a")
    namespace.fire("b-sound", "b")
    async with sign_in() as client:
        store = Store(Alert, client)
        store.listen(listener)
        async with watched(client, store), asyncio.timeout(45):
            assert await seen.wait()


async def test_a_watch_is_made_as_the_user_and_groups_that_are_impersonated(namespace, sign_in, caplog):
    namespace.kubectl("create", "role", "reader", "--verb=list,watch", "--resource=alerts.nodetriage.dev")
    namespace.kubectl("create", "rolebinding", "reader", "--role=reader", "--group=readers")
    namespace.fire("a", "a")
    for groups, outcome in ((["first", "last"], "guest"), (["first", "readers", "last"], "seen")):
        async with sign_in(**{"as": "guest", "as-groups": groups}) as client:
            store = Store(Alert, client)
            async with watched(client, store), asyncio.timeout(45):
                caplog.clear()
                while not (len(store) or (outcome == "guest" and "guest" in caplog.text)):  # noqa: ASYNC110
                    await asyncio.sleep(0.05)
            assert len(store) == (outcome == "seen")


async def test_a_watch_ends_on_credentials_that_are_refused(sign_in):
    async with sign_in(token="revoked") as client:
        with pytest.RaisesGroup(pytest.RaisesExc(ApiError, match="no longer takes our credentials")):
            await watch(client, [Store(Alert, client)])


async def test_a_rewritten_status_is_whole_and_conditional_and_leaves_ownership_alone(namespace, sign_in):
    def owned():
        found = json.loads(namespace.kubectl("get", "nta", "a", "-ojson", "--show-managed-fields").stdout)
        return [each for each in found["metadata"]["managedFields"] if each["manager"] == "kubectl"]

    manifest = resource("Alert", "a", {"labels": {"team": "x"}, "annotations": {"note": "y"}}, alertName="A")
    namespace.kubectl("apply", "--server-side", "--filename=-", input=json.dumps(manifest))
    before = owned()
    async with sign_in() as client:
        store = Store(Alert, client)
        first = await store.refresh("a")
        second = await store.write_status(first, window="w", correction="hardware", report="old")
        third = await store.rewrite_status(second, window=None, summary="s", report="new", findings=[])
        expected = {"phase": "Pending", "correction": "hardware", "summary": "s", "report": "new"}
        assert (namespace.get("nta", "a")["status"], owned()) == (expected, before)
        assert third == store.get("a") == await Store(Alert, client).refresh("a")

        with pytest.raises(Conflict):
            await store.rewrite_status(second, summary="stale")
        namespace.kubectl("delete", "nta", "a")
        with pytest.raises(NotFound):
            await store.rewrite_status(third, summary="late")
