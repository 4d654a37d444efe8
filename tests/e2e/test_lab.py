"""The lab is what it claims to be, as seen by real clients. If these fail, distrust every other end-to-end test."""

import asyncio
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.parse
from contextlib import contextmanager
from pathlib import Path

import asyncssh
import pytest
from pyghmi.ipmi.command import Command

import lab
from lab.alertmanager import Alertmanager
from lab.cluster import Cluster
from lab.cpu import DAY
from lab.machine import Machine
from lab.process import LabError, fetch
from lab.product import eventually
from lab.prometheus import Prometheus
from lab.rack import Rack

BUSY = '100*(1-avg(rate(node_cpu_seconds_total{{mode="idle",instance=~"{}:.*"}}[10m])))'


@pytest.fixture(scope="module")
def own_rack():
    with Rack() as rack:
        yield rack


def ssh(machine, command):
    """Connects with nothing but what the machine's manifests say."""
    secret, *_, host = machine.manifests()
    address, login = host["spec"]["address"], host["spec"]["ssh"]

    async def run():
        async with asyncssh.connect(
            address,
            login["port"],
            username=login["user"],
            client_keys=[asyncssh.import_private_key(secret["stringData"]["ssh-privatekey"])],
            known_hosts=([asyncssh.import_public_key(login["hostKey"])], [], []),
            agent_path=None,
            config=None,
        ) as connection:
            return await connection.run(command)

    return asyncio.run(run())


@contextmanager
def ipmi(bmc):
    client = Command(bmc.address, bmc.username.encode(), bmc.password.encode(), port=bmc.port)
    try:
        yield client
    finally:
        client.ipmi_session.logout()


def unhealthy(client):
    return [sensor.name for sensor in client.get_sensor_data() if sensor.health]


def busy_history(rack, host):
    now = time.time()
    query = urllib.parse.urlencode({"query": BUSY.format(host), "start": now - 14 * DAY, "end": now, "step": 300})
    (series,) = json.loads(fetch(f"{rack.prometheus_url}/api/v1/query_range?{query}"))["data"]["result"]
    return [float(value) for _, value in series["values"]]


def refuses(address, port):
    with socket.socket() as client:
        return client.connect_ex((address, port)) != 0


def test_cluster_enforces_rbac_audits_writes_and_survives_a_restart():
    with Cluster() as cluster:
        cluster.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "guest"}})
        guest = cluster.kubeconfig_for("default", "guest")
        assert "forbidden" in cluster.kubectl("--kubeconfig", guest, "create", "configmap", "x", check=False).stderr
        (write,) = eventually(lambda: cluster.writes("system:serviceaccount:default:guest"))
        assert (write.verb, write.resource, write.code) == ("create", "configmaps", 403)

        cluster.stop_api_server()
        assert cluster.kubectl("get", "namespaces", check=False).returncode
        cluster.start_api_server()
        assert cluster.get("serviceaccount", "guest")["metadata"]["name"] == "guest"


def test_bmc_shows_faults_and_their_mending():
    with Machine("server", ssh=False, exporter=False) as machine, ipmi(machine.bmc) as client:
        assert (client.get_power()["powerstate"], unhealthy(client)) == ("on", [])
        assert list(client.get_event_log()) == []

        machine.bmc.fail_supply(2)
        machine.bmc.set_reading("FAN1", 0)
        machine.bmc.set_power(on=False)
        assert (client.get_power()["powerstate"], unhealthy(client)) == ("off", ["FAN1", "PS2 Status"])

        machine.bmc.mend_supply(2)
        assert unhealthy(client) == ["FAN1"]
        events = [event for event in client.get_event_log() if event["component"] == "PS2 Status"]
        assert [event["deassertion"] for event in events] == [False, True]


def test_a_unit_s_age_follows_the_clock():
    with Machine("server", bmc=False) as machine:
        machine.system.start_unit("cron", ago=7199)
        eventually(lambda: "UTC; 2h ago" in ssh(machine, "systemctl status cron").stdout)


def test_unit_follows_the_exporter():
    status = "systemctl status --no-pager --full --lines=5 -- "
    with Machine("server", bmc=False) as machine:
        machine.stop_exporter("out of luck")
        failed = ssh(machine, status + "node_exporter")
        assert failed.exit_status == 3
        assert "out of luck" in failed.stdout
        assert "node_exporter" not in ssh(machine, "ps").stdout
        assert refuses(machine.address, machine.exporter.port)

        machine.start_exporter()
        assert ssh(machine, status + "node_exporter").exit_status == 0
        assert ssh(machine, status + "unknown").exit_status == 4
        assert "node_exporter" in ssh(machine, "ps").stdout


def test_shim_can_be_replaced_and_restored():
    with Machine("server", bmc=False, exporter=False) as machine:
        machine.system.shim("top", "echo broken; exit 7")
        assert ssh(machine, "sudo -n top").exit_status == 7
        machine.system.restore_shim("top")
        assert ssh(machine, "top -b -n 2 -d 0.3 -w 160").stdout.count("%Cpu(s)") == 2


def test_silent_host_times_out(own_rack):
    spec = own_rack.machines["unreachable"].manifests()[-1]["spec"]
    with pytest.raises(TimeoutError):
        socket.create_connection((spec["address"], spec["ssh"]["port"]), timeout=0.3)


def test_host_without_evidence_refuses_our_key(own_rack):
    with pytest.raises(asyncssh.PermissionDenied):
        ssh(own_rack.machines["no-evidence"], "true")


def test_history_shows_a_spike_a_day_and_no_other(own_rack):
    healthy = busy_history(own_rack, "healthy")
    assert len(healthy) == 14 * DAY // 300 + 1
    assert 7 < min(healthy) < max(healthy) < 19

    high = [value > 80 for value in busy_history(own_rack, "nightly-spike")]
    assert high[-1]
    assert sum(high[index] and not high[index - 1] for index in range(1, len(high))) == 14


def test_live_scrapes_continue_the_history(own_rack):
    query = own_rack.prometheus.query
    eventually(lambda: len(query("scrape_duration_seconds")) == 6)
    up = {series["metric"]["instance"] for series in query("min_over_time(up[1h]) == 1")}
    assert up == {"healthy:9100", "nightly-spike:9100"}
    assert query(f"{BUSY.format('healthy')} > 7 < 19")


def test_rule_reaches_alertmanager():
    config = {"route": {"receiver": "nobody"}, "receivers": [{"name": "nobody"}]}
    rule = {"alert": "InstanceDown", "expr": "up == 0"}
    with (
        Machine("server", ssh=False, bmc=False, silent=True) as machine,
        Alertmanager(config) as alertmanager,
        Prometheus([machine], rules=[rule], alertmanager=alertmanager.address),
    ):
        (alert,) = eventually(lambda: json.loads(fetch(f"{alertmanager.url}/api/v2/alerts")))
        assert alert["labels"]["instance"] == "server:9100"


def test_failure_to_start_quotes_the_log():
    with pytest.raises(LabError, match="field nonsense not found"), Alertmanager({"nonsense": 1}):
        pass


@pytest.mark.parametrize("fatal", [signal.SIGTERM, signal.SIGKILL], ids=lambda fatal: fatal.name)
def test_servers_do_not_outlive_their_owner(fatal):
    owner_script = (
        "import signal; from lab.machine import Machine\n"
        "with Machine('server', bmc=False, exporter=False) as m:\n"
        "    print(m.address, m.sshd.port, m.folder, m.sshd.folder, m.system.folder, flush=True); signal.pause()"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(lab.__file__).parents[1])}
    with subprocess.Popen(
        [sys.executable, "-c", owner_script], env=environment, stdout=subprocess.PIPE, text=True
    ) as owner:
        address, port, *folders = owner.stdout.readline().split()
        owner.send_signal(fatal)
    eventually(lambda: refuses(address, int(port)))
    left = [folder for folder in folders if Path(folder).exists()]
    for folder in left:
        shutil.rmtree(folder)
    assert fatal == signal.SIGKILL or not left
