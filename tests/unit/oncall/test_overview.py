from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lab.approvals import forged_remediation
from lab.namespace import resource
from nodetriage.api import alert
from nodetriage.api.alert import State
from nodetriage.api.correction import Outcome
from nodetriage.api.escalation import Phase
from nodetriage.api.remediation import Remediation
from nodetriage.api.vocabulary import Category, Severity
from nodetriage.api.window import MaintenanceWindow
from nodetriage.oncall.overview import DEFINITIONS, Figures, figures, overview
from nodetriage.oncall.rows import AlertRow, CorrectionRow, EscalationRow

AT = datetime(2030, 1, 1, tzinfo=UTC)


def triaged(name, category=Category.SOFTWARE, escalation=None, state=State.FIRING):
    phase = alert.Phase.SUPPRESSED if category is Category.MAINTENANCE else alert.Phase.TRIAGED
    return AlertRow(name, "InstanceDown", "host", state, phase, category, escalation)


def escalation(name, severity, phase=Phase.OPEN, hours=0):
    return EscalationRow(name, Severity(severity), Category.SOFTWARE, phase=phase, opened=AT - timedelta(hours=hours))


def fix(name, minutes, escalation=None, **spec):
    raw = forged_remediation(name, **spec)
    raw["spec"]["proposal"] |= {"deadline": AT + timedelta(minutes=minutes), "escalation": escalation}
    return Remediation.model_validate(raw)


def test_the_most_urgent_comes_first_with_its_alerts_and_undecided_fixes():
    escalations = [
        escalation("minor", "SEV3", hours=9),
        escalation("taken", "SEV1", Phase.ACKNOWLEDGED, hours=5),
        escalation("new", "SEV1"),
        escalation("old", "SEV1", hours=1),
        escalation("over", "SEV1", Phase.RESOLVED),
    ]
    alerts = [triaged("a", escalation="old", state=State.RESOLVED), triaged("b", escalation="old"), AlertRow("c", "X")]
    decided = fix("decided", 5, "old", decision={"approved": True, "by": "me"})
    fixes = [fix("later", 9, "old"), fix("loose", 2), fix("expired", -1, "old"), decided]
    found = overview(alerts, escalations, fixes, [], [], AT)
    assert [each.escalation.name for each in found.incidents] == ["old", "new", "taken", "minor"]
    assert [each.name for each in found.incidents[0].alerts] == ["b", "a"]
    assert [each.name for each in found.incidents[0].remediations] == ["later"]
    assert [each.name for each in found.remediations] == ["loose", "later"]
    assert [each.name for each in found.waiting] == ["c"]
    assert (found.counts.open, found.counts.acknowledged, found.counts.firing) == (3, 1, 2)


def test_an_overturned_dismissal_saved_no_page_and_only_judged_verdicts_count_for_accuracy():
    alerts = [
        *(triaged(name, Category.FALSE_POSITIVE) for name in ("right", "wrong", "unjudged")),
        triaged("quiet", Category.MAINTENANCE),
        *(triaged(name, escalation="shared") for name in "abc"),
        triaged("alone", escalation="own"),
    ]
    outcomes = {"right": Outcome.CONFIRMED, "wrong": Outcome.OVERTURNED, "unseen": None}
    found = figures(alerts, [CorrectionRow(*each) for each in outcomes.items()])
    assert found == Figures(2, 1, 2, pages_saved=5, judged=2, confirmed=1, overturned=1, accuracy=0.5)
    assert figures(alerts, []).accuracy is None
    assert DEFINITIONS.keys() <= vars(found).keys()


@given(st.lists(st.sampled_from(["x", "y", "z", Category.FALSE_POSITIVE, Category.MAINTENANCE])))
def test_every_verdict_is_a_page_saved_or_the_first_of_its_escalation(ends):
    alerts = [
        triaged(str(number), end) if isinstance(end, Category) else triaged(str(number), escalation=end)
        for number, end in enumerate(ends)
    ]
    assert figures(alerts, []).pages_saved + len(set(ends) & set("xyz")) == len(alerts)


@pytest.mark.parametrize(
    ("spec", "whole_fleet"),
    [
        ({"hosts": ["a", "*"]}, [True]),
        ({"alertNames": ["Ipmi*"]}, [True]),
        ({"hostSelector": {"matchExpressions": [{"key": "rack", "operator": "DoesNotExist"}]}}, [True]),
        ({"hosts": ["*"], "hostSelector": {"matchLabels": {"rack": "r12"}}}, [False]),
        ({"hosts": ["gpu-*"]}, [False]),
        ({"hosts": ["*"], "end": "2029-01-01T00:00:00Z"}, []),
        ({"followNodes": {"taint": "reboot", "limit": "1h"}}, []),
    ],
)
def test_windows_in_force_are_shown_and_those_over_the_fleet_marked(spec, whole_fleet):
    window = MaintenanceWindow.model_validate(resource("MaintenanceWindow", "work", **spec))
    assert [each.whole_fleet for each in overview([], [], [], [], [window], AT).windows] == whole_fleet


def test_a_glob_that_the_operator_found_to_cover_every_host_is_marked():
    applied = resource("MaintenanceWindow", "work", hosts=["gpu-*"]) | {"status": {"coversFleet": True}}
    assert overview([], [], [], [], [MaintenanceWindow.model_validate(applied)], AT).windows[0].whole_fleet
