"""A warm operator, as the chart runs it, in a namespace of its own."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from lab import storm
from lab.cluster import Cluster, Manifest
from lab.namespace import Namespace, resource
from lab.product import eventually, install_crds
from lab.release import Release

VERDICTS = "nodetriage_verdicts_total"


@contextmanager
def lab_cluster() -> Iterator[Cluster]:
    with Cluster() as cluster:
        install_crds(cluster)
        yield cluster


@dataclass
class Site:
    namespace: Namespace
    release: Release

    def create(self, manifests: Sequence[Manifest]) -> None:
        storm.create(self.namespace.cluster, self.namespace.name, manifests)

    def verdicts(self) -> float:
        return self.release.operator.metric(VERDICTS)

    def triage(self, alerts: Sequence[Manifest], *, at_once: bool = False) -> float:
        """Seconds from the first create to the last verdict.

        With `at_once`, the operator is frozen while they are created, and the time runs from when it is let go. That
        is how the baselines are taken, on objects that exist: here, making them uses the same cores.
        """
        wanted, began = self.verdicts() + len(alerts), time.monotonic()
        if at_once:
            self.release.operator.freeze()
        self.create(alerts)
        if at_once:
            self.release.operator.freeze(frozen=False)
            began = time.monotonic()
        while (left := wanted - self.verdicts()) > 0:
            assert time.monotonic() < began + 900, f"{left:.0f} alerts got no verdict"
            time.sleep(min(max(left / 500, 0.02), 1))  # Each look costs the operator, so few until the end is near.
        return time.monotonic() - began

    def writes(self) -> int:
        """All but those to the Lease."""
        return sum(each.resource != "leases" for each in self.namespace.cluster.writes(self.release.operator_user))

    def usage(self) -> dict[str, float]:
        return storm.usage(self.release.operator.process.pid)

    def settle(self) -> None:
        """Until the writes that follow verdicts have been made."""
        last = -1
        while last != (last := self.writes()):
            time.sleep(16)


@contextmanager
def site(
    cluster: Cluster, inventory: Sequence[Manifest], settings: dict | None = None, environment: dict | None = None
) -> Iterator[Site]:
    namespace = Namespace(cluster)
    storm.create(cluster, namespace.name, inventory)
    with Release(cluster, namespace.name, settings, environment) as release:
        warm = Site(namespace, release)
        warm.triage([resource("Alert", "warm-up", alertName="WarmUp")])
        eventually(lambda: not release.operator.metric("nodetriage_queue_depth"))
        yield warm
