"""A thousand alerts at once, and hosts that answer nothing."""

import time
from statistics import median

from bench import Figure
from bench._site import VERDICTS, lab_cluster, site
from lab import storm
from lab.machine import Machine
from lab.model import Model
from lab.namespace import Namespace, resource
from lab.product import eventually

ROUNDS = 3
"""The bare patches take little over a second, and so vary by a tenth from one round to the next."""


def run():
    with lab_cluster() as cluster, storm.faulty_fleet(51) as (machines, prometheus):
        inventory = [each for machine in machines for each in machine.manifests()]
        *names, spare = (machine.name for machine in machines)
        alerts, warm_up = storm.alerts(names, 1000), storm.alerts([spare], 1, "earlier")
        settings = {"prometheus": {"url": prometheus.url}}

        bare, rates, costs = [], [], []
        for left in reversed(range(ROUNDS)):
            idle = Namespace(cluster).name
            storm.create(cluster, idle, alerts)
            bare.append(1000 / storm.patch_statuses(cluster, idle, alerts))
            with site(cluster, inventory, settings) as lab:
                lab.triage(warm_up)
                before, cpu = lab.writes(), lab.usage()["cpu"]
                rates.append(1000 / lab.triage(alerts, at_once=True))
                costs.append(lab.usage()["cpu"] - cpu)
                assert lab.release.operator.metric(f'{VERDICTS}{{category="software"}}') == 1001
                if not left:
                    lab.settle()
                    writes = (lab.writes() - before) / 1000
        measured = f"{_spread(rates)} a second; bare patches {_spread(bare)}"
        met = median(rates) >= median(bare) / 6
        yield Figure("1,000 alerts on 50 hosts, to the last verdict", measured, "a sixth", met)
        yield Figure("The operator's CPU in that storm", f"{median(costs):.1f} ms an alert")
        yield Figure("The operator's writes in that storm", f"{writes:.2f} an alert", "2", writes <= 2)

        with Model(delay=1) as model, site(cluster, inventory, settings, model.environment) as lab:
            seconds, calls = lab.triage(alerts, at_once=True), len(model.requests)
            met = calls <= 60 and seconds <= 15
            yield Figure(
                "The same with the model at 1 s a call", f"{calls} calls, {seconds:.1f} s", "60 calls, 15 s", met
            )

        yield _dark_hosts(cluster, machines[0], settings)


def _spread(rates):
    return f"{median(rates):.0f} ({min(rates):.0f} to {max(rates):.0f})"


def _dark_hosts(cluster, answering, settings):
    names = [f"dark-{number}" for number in range(200)]
    with Machine("dark", silent=True, silent_bmc=True, exporter=False) as dark:
        hosts = storm.copies(dark, names)
        for number, host in enumerate(hosts):  # Or their BMCs would be one, and be asked once.
            host["spec"]["bmc"]["secretName"] = f"bmc-{number}"
        secrets = [
            dark.manifests()[1]
            | {"metadata": {"name": f"bmc-{n}"}, "stringData": {"username": f"u{n}", "password": "x"}}
            for n in range(200)
        ]
        with site(cluster, [dark.manifests()[0], *secrets, *hosts, *answering.manifests()], settings) as lab:
            began = time.monotonic()
            lab.create(storm.alerts(names, 200))
            asked = time.monotonic()
            lab.create([resource("Alert", "answering", alertName="InstanceDown", host=answering.name)])
            eventually(lambda: lab.release.operator.metric('nodetriage_verdicts_total{category="software"}'))
            one = time.monotonic() - asked
            eventually(lambda: lab.verdicts() >= 202, timeout=120)
            everything = time.monotonic() - began
    measured = f"{everything:.1f} s; a host that answers, meanwhile: {one:.1f} s"
    return Figure("200 hosts that answer nothing", measured, "30 s; 3 s", everything <= 30 and one <= 3)
