"""Alerts on workloads, against a real API server, with the chart's rights."""

import pytest

from lab.kubelet import Kubelet
from lab.machine import Machine
from lab.namespace import Namespace, moment, resource
from lab.product import eventually
from lab.prometheus import Prometheus
from lab.release import Release
from lab.workloads import crashing, deploy

DIMM = "EDAC MC0: 1 UE memory read error on CPU_SrcID#0_MC#0_Chan#1_DIMM#0 (channel:1 slot:0 page:0x1a2b3 offset:0x0)"
REFUSED = ["ERROR upstream redis://app:hunter2hunter2@orders:6379 connection refused"] * 5


@pytest.fixture(scope="module")
def shop(cluster):
    """api-gateway needs orders, which needs ledger and api-gateway. ledger crashes on a node with a bad DIMM."""
    shop = Namespace(cluster)

    def needs(name, *others):
        workload, *dependencies = ({"namespace": shop.name, "name": each} for each in (name, *others))
        return resource("Runbook", name, workload=workload, dependencies=dependencies, guidance=f"Ask team {name}.")

    # Series that are made up by rules, as there is no service to scrape.
    pod = {"namespace": shop.name, "pod": "cart-7d9f8c6b5-x2x4z", "container": "main"}
    series = [
        ("http_requests_total", "vector(time() * 9)", {"code": "200"}),
        ("http_requests_total", "vector(time())", {"code": "503"}),
        ("http_request_duration_seconds_bucket", "vector(time())", {"le": "0.5"}),
        ("http_request_duration_seconds_bucket", "vector(time())", {"le": "+Inf"}),
        ("container_cpu_usage_seconds_total", "vector(time() * 1e-6)", {}),
        ("container_memory_working_set_bytes", "vector(256)", {}),
        ("kube_pod_container_resource_limits", "vector(1024)", {"resource": "memory"}),
        ("kube_pod_container_resource_limits", "vector(1)", {"resource": "cpu"}),
    ]
    rules = [{"record": name, "expr": value, "labels": pod | labels} for name, value, labels in series]
    with (
        Prometheus([], rules=rules) as shop.prometheus,
        Kubelet(cluster, "sound-node") as sound,
        Kubelet(cluster, "sick-node") as sick,
        Machine("sick-node", bmc=False, exporter=False) as machine,
    ):
        machine.system.log_kernel(DIMM, ago=60)
        ready = '{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}'
        for node in (sound.node, sick.node):
            cluster.kubectl("patch", "node", node, "--subresource=status", "--patch", ready)
        shop.apply(*machine.manifests(), needs("api-gateway", "orders"), needs("orders", "ledger", "api-gateway"))
        deploy(shop, "api-gateway", sound, log=REFUSED)
        deploy(shop, "orders", sound)
        deploy(shop, "cart", sound)
        deploy(shop, "static", sound)
        deploy(shop, "ledger", sick, crashing())
        for name in ("search", "mailer"):
            deploy(shop, name, sound, crashing(), last_words=["panic: assignment to entry in nil map"])
        settings = {
            "workloads": {"namespaces": [shop.name], "cluster": "east"},
            "prometheus": {"url": shop.prometheus.url},
            "probes": {"disabled": ["ping", "tcp"]},
        }
        with Release(cluster, shop.name, settings):
            yield shop


def triage(shop, name, alert_name, host="", **labels):
    return shop.triage(name, host, alert_name, labels={"namespace": shop.name} | labels)


def test_503s_are_traced_to_the_dimm_and_join_the_nodes_own_escalation(shop):
    status = triage(shop, "errors", "HighErrorRate", deployment="api-gateway")

    assert status["category"] == "hardware"
    assert "sick-node" in status["summary"]
    assert "ledger (through orders)" in status["summary"]
    assert "DIMM" in status["report"]
    assert "connection refused (5 times)" in status["report"]
    assert "hunter2" not in status["report"]
    assert "Ask team api-gateway" in status["report"]
    assert "Ask team orders" not in status["report"]
    spec = eventually(lambda: [e["spec"] for e in shop.all("nte") if e["metadata"]["name"] == status["escalation"]])[0]
    assert spec["host"] == "sick-node"
    assert "kernel_log" in spec["probes"]

    exporter = {"job": "node-exporter", "pod": "node-exporter-x2x4z"}
    of_host = triage(shop, "edac", "EdacUncorrectableErrors", "sick-node", **exporter)
    assert (of_host["host"], of_host["escalation"]) == ("sick-node", status["escalation"])
    assert "Ask team" not in of_host["report"]


def test_each_workload_has_an_escalation_of_its_own(shop):
    search = triage(shop, "search", "KubePodCrashLooping", pod="search-7d9f8c6b5-x2x4z")
    mailer = triage(shop, "mailer", "KubePodCrashLooping", pod="mailer-7d9f8c6b5-x2x4z")

    assert (search["category"], search["host"]) == ("software", f"Deployment {shop.name}/search")
    assert "before its restart: panic: assignment" in search["report"]
    assert search["escalation"] != mailer["escalation"]
    assert "Earlier" not in mailer["report"]


def test_ready_pods_dismiss_an_alert_on_readiness_but_not_one_on_latency(shop):
    assert triage(shop, "ready", "KubePodNotReady", deployment="static")["category"] == "false_positive"
    assert triage(shop, "latency", "HighLatency", deployment="static")["category"] == "need_investigation"


def test_another_clusters_alert_is_not_judged_by_a_namesake_here(shop):
    ours, theirs = (
        triage(shop, name, "KubePodCrashLooping", deployment="static", cluster=name) for name in ("east", "west")
    )
    assert (ours["category"], theirs["category"]) == ("false_positive", "need_investigation")
    assert "the alert is of the cluster west, and this is east" in theirs["report"]


def test_the_default_queries_give_every_figure(shop):
    eventually(lambda: len(shop.prometheus.query("count_over_time(http_requests_total[5m]) > 2")) == 2)
    report = triage(shop, "figures", "HighLatency", deployment="cart")["report"]

    for figure in ("CPU 0%", "memory 25%", "requests a second", "% failing", "p99 0.495 s"):
        assert figure in report


def test_a_namespace_that_is_not_allowed_is_not_read(shop):
    status = triage(shop, "foreign", "KubePodNotReady", namespace="kube-system", pod="etcd-0")

    assert status["category"] == "need_investigation"
    assert "namespace kube-system may not be read; add it to" in status["report"]


def test_a_window_over_the_sick_node_suppresses_only_what_is_traced_to_it(shop):
    shop.apply(resource("MaintenanceWindow", "swap", hosts=["*-node"], end=moment(3600), reason="new DIMM"))
    shop.until("maintenancewindow", "swap")

    shop.fire("covered", "", "HighErrorRate", labels={"namespace": shop.name, "deployment": "orders"})
    assert shop.until("nta", "covered", phase="Suppressed")["window"] == "swap"
    assert triage(shop, "uncovered", "HighErrorRate", deployment="search")["category"] == "software"

    shop.kubectl("delete", "maintenancewindow", "swap")
    assert shop.until("nta", "covered", phase="Triaged")["category"] == "hardware"
