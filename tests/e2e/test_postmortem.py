import json
import subprocess
import tempfile
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

from lab.incidents import generate
from lab.incidents_team import Team, sound_draft
from lab.kubelet import Kubelet
from lab.machine import Machine
from lab.model import Model
from lab.namespace import moment, resource
from lab.product import COMMAND, Operator, eventually
from nodetriage.api.postmortem import DRAFTED

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def folder():
    """One that the lab's SSH account can read, unlike pytest's."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name).resolve()


@pytest.fixture(scope="module")
def incident(folder):
    return generate(folder, 20)


@pytest.fixture
def operate(cluster):
    return lambda namespace, *options: Operator(cluster.kubeconfig, namespace.name, *options)


def postmortem(*arguments):
    return subprocess.run([COMMAND, "postmortem", *arguments], capture_output=True, text=True)


def test_the_example_names_a_commit():
    result = subprocess.run([ROOT / "examples/postmortem.sh"], capture_output=True, text=True, check=True)
    assert "**Likely cause: commit " in result.stdout and "Analysed the logs" in result.stderr


def test_mistakes_on_the_command_line_are_said_in_one_line(tmp_path):
    (tmp_path / "notes").write_text("no time here\n")
    assert postmortem("slow", f"--logs={tmp_path}/absent").stderr.endswith("absent: no such file, or no files in it\n")
    assert "Error: none of the 1 lines in the logs has a time" in postmortem("slow", f"--logs={tmp_path}").stderr
    (tmp_path / "notes").write_text("03/04/2026 14:05 it broke\n")
    assert "03/04/2026 could be day first or month first" in postmortem("slow", f"--logs={tmp_path}").stderr


def test_it_reads_hosts_and_pods_as_far_as_the_settings_allow(cluster, namespace, operate, incident, folder):
    (folder / "private.log").write_text("2026-01-01T00:00:00Z not for postmortems\n")
    (roots := folder / "allowed").mkdir()
    roots.chmod(0o777)
    (roots / "link.log").symlink_to(folder / "private.log")
    limits = {
        "hostLogRoots": [str(incident.logs), str(roots)],
        "logRoots": [str(roots), str(incident.deploy_log)],
        "podLogNamespaces": [namespace.name],
        "repositories": [str(incident.repository)],
    }
    crash = [(incident.onset, "ERROR too many queries for postgres://shop:hunter2@db")] * 5
    with (
        Machine("web", bmc=False, exporter=False) as web,
        Kubelet(cluster) as kubelet,
        operate(namespace, {"postmortems": limits}) as operator,
    ):
        kubelet.run_pod(namespace.name, "shop-1", crash, {"app": "shop"})
        refused = [
            {"path": f"{roots}/link.log"},
            {"host": "web", "path": f"{roots}/link.log"},
            {"host": "web", "path": f"{roots}/../private.log"},
            {"host": "web", "path": f"{roots}/$(touch {roots}/ran)"},
            {"host": "stranger", "path": str(roots)},
        ]
        namespace.apply(
            *web.manifests(),
            resource(
                "Postmortem",
                "slow",
                description=incident.description,
                logs=[{"host": "web", "path": f"{incident.logs}/app.log"}, *refused],
                pods=[{"namespace": namespace.name, "selector": "app=shop"}, {"namespace": "default", "name": "a"}],
                repository=str(incident.repository),
                deployLog={"path": str(incident.deploy_log)},
            ),
            resource("Postmortem", "elsewhere", description="slow at 14:32Z", repository=str(folder)),
            resource("Postmortem", "lost", escalation="absent"),
        )
        status = namespace.until("ntpm", "slow", phase="Complete")
        assert "outside postmortems.repositories" in namespace.until("ntpm", "elsewhere", phase="Complete")["report"]
        assert "no Escalation absent" in json.dumps(namespace.until("ntpm", "lost", phase="Failed"))
        assert "duckdb" not in Path(f"/proc/{operator.process.pid}/maps").read_text()

    report = status["report"]
    assert status.get("cause", {}).get("name") == incident.cause, report
    assert abs((datetime.fromisoformat(status["onset"]) - incident.onset).total_seconds()) <= 60
    assert f"{len(incident.requests) + 1 + len(crash)} lines" in report
    assert "too many queries" in report and "hunter2" not in json.dumps(status)
    assert "private.log on web was not read: it is outside" in report
    assert report.count("was not read") == len(refused) + 1 and not (roots / "ran").exists()


def test_it_resumes_after_kill_9_and_requesters_take_turns(namespace, operate, incident):
    released = threading.Event()
    team = Team(write=[lambda prompt: released.wait(60) and sound_draft(prompt)])
    limits = {"postmortems": {"logRoots": [str(incident.logs)]}}
    with Model(team) as model:
        with operate(namespace, limits, model.environment) as operator:
            logs = [{"path": str(incident.logs)}]
            namespace.apply(resource("Postmortem", "first", description="first", requester="a", logs=logs))
            eventually(lambda: team.calls["write"])
            assert namespace.triage("meanwhile", "somewhere")["category"]
            operator.process.stop()
        namespace.kubectl("delete", "lease", "--all")
        team.prompts.clear()
        with operate(namespace, limits, model.environment):
            eventually(lambda: team.calls["write"] == 2)
            later = (("third", "a"), ("fourth", "a"), ("other", "b"))
            namespace.apply(*(resource("Postmortem", name, description=name, requester=who) for name, who in later))
            released.set()
            namespace.until("ntpm", "fourth", phase="Complete")
    status = namespace.until("ntpm", "first", phase="Complete", review="Passed", modelCalls=4)
    assert "SELECT host, count(*)" in status["report"] and "(host, lines) web-1, " in status["report"]
    assert [each.split()[-1] for each in team.prompts if each.startswith("Plan")] == ["other", "third", "fourth"]
    assert team.calls["sql"] == 1


def test_one_of_hardware_carries_what_triage_found_and_only_related_escalations(namespace, operate):
    def escalation(name, **spec):
        return resource("Escalation", name, category="hardware", severity="SEV3", summary="A power supply", **spec)

    with Machine("dark", exporter=False, ssh=False) as machine, operate(namespace):
        for number in (1, 2):
            machine.bmc.fail_supply(number)
        machine.bmc.set_power(on=False)
        namespace.apply(*machine.manifests())
        name = namespace.triage("down", "dark")["escalation"]
        namespace.until("nte", name, firingCount=1)
        namespace.apply(escalation("earlier", host="dark", resolved=True), escalation("elsewhere", host="bright"))
        namespace.until("nte", "elsewhere")
        namespace.apply(resource("Postmortem", "supplies", escalation=name))
        report = namespace.until("ntpm", "supplies", phase="Complete")["report"]
    evidence, _, actions = report.partition("## Evidence")[2].partition("## Action Items")
    assert "PS1 Status | Power Supply" in evidence and "PDU" in actions
    assert "`Escalation earlier` (same host)" in evidence
    assert "elsewhere" not in report and "No logs were read" not in report


def test_resolving_a_serious_escalation_drafts_one_postmortem(namespace, operate):
    def escalation(name, severity="SEV1", **spec):
        return resource(
            "Escalation", name, host="web", category="software", severity=severity, summary="It broke", **spec
        )

    namespace.apply(escalation("backlog", resolved=True), escalation("minor", "SEV3"), escalation("merged"))
    merged = {"status": {"phase": "Resolved", "resolvedBy": "Merged", "resolvedAt": moment()}}
    namespace.kubectl("patch", "nte", "merged", "--subresource=status", "--type=merge", f"--patch={json.dumps(merged)}")
    with operate(namespace):
        name = namespace.triage("down", "web-9", startsAt=moment(-600))["escalation"]
        namespace.until("nte", name, firingCount=1)
        namespace.patch("nte", "minor", resolved=True)
        namespace.patch("nte", name, severity="SEV1", resolved=True)
        (drafted,) = eventually(lambda: namespace.all("ntpm"))
        report = namespace.until("ntpm", drafted["metadata"]["name"], phase="Complete")["report"]
        assert drafted["spec"]["escalation"] == name
        assert report.index("InstanceDown on web-9 fired") < report.index("Escalation resolved (Person)")
        eventually(lambda: DRAFTED in namespace.get("nte", name)["metadata"].get("annotations", {}))
    namespace.kubectl("delete", "ntpm,lease", "--all")
    with operate(namespace):
        namespace.apply(resource("Postmortem", "asked", description=f"slow at {datetime.now(UTC):%H:%M}Z"))
        namespace.until("ntpm", "asked", phase="Complete")
        assert [each["metadata"]["name"] for each in namespace.all("ntpm")] == ["asked"]
