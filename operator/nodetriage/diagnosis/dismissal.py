"""Whether readings that show no fault disprove the alert, and what keeps them from it."""

from collections.abc import Sequence
from datetime import timedelta

from nodetriage.api.vocabulary import Category, Confidence
from nodetriage.diagnosis.blind_spots import unseen_by
from nodetriage.diagnosis.checks import Check
from nodetriage.diagnosis.evidence import NOT_IN_INVENTORY, Case, Outcome
from nodetriage.diagnosis.families import Family
from nodetriage.diagnosis.findings import READERS, Figure, Finding, Reading, Topic, Weight, topics
from nodetriage.diagnosis.subject import Limit, limits_of

_LONG_RESOLVED = timedelta(minutes=10)
_OF_THE_PAST = ("cpu_history", "ipmi_sel", "kernel_log")


def limits_passed(family: Family, checks: Sequence[Check], case: Case) -> list[Finding]:
    """A figure that the readers call healthy still bears the alert out if it is past the alert's own limit."""
    return [
        _limit_passed(figure, limit, family.topic).seen_in(check.evidence.id)
        for check in checks
        if check.reading and check.evidence.kind in family.deciding and family.topic in check.reading.clears
        for figure in check.reading.figures
        for limit in limits_of(case)
        if _is_about(limit, figure) and limit.is_passed_by(figure.value)
    ][:1]


def _is_about(limit: Limit, figure: Figure) -> bool:
    of_a_state = figure.unit and not limit.unit and limit.upper and limit.value <= 2  # As in `ipmi_sensor_state > 0`.
    return limit.unit in ("", figure.unit) and not of_a_state


def _limit_passed(figure: Figure, limit: Limit, topic: Topic) -> Finding:
    value, stated = (f"{number:g} {figure.unit}".strip() for number in (figure.value, limit.value))
    summary = f"{figure.name} is at {value}, and the alert's limit is {stated}"
    advice = ("Find what changed it, or move the rule's limit if this level is normal here.",)
    return Finding("limit-passed", Category.UNKNOWN, Weight.WEAK, topics(topic), figure.name, summary, (), advice)


def without_cause(family: Family, checks: Sequence[Check], case: Case) -> tuple[Category, Confidence, str]:
    """The verdict on an alert that no finding explains."""
    if not any(check.reading for check in checks):
        return Category.UNKNOWN, Confidence.LOW, "No evidence could be collected, so the alert stands"
    # Whatever else was tried, such as a user's own probe, was thought to bear on the alert too.
    gaps = [check for check in checks if not check.reading]
    blocking = [
        check.title
        for check in gaps
        if check.evidence.outcome is not Outcome.NOT_CONFIGURED or check.evidence.kind in family.indispensable
    ]
    whole = {
        check.evidence.kind for check in checks if check.reading and not (check.reading.lacks or check.evidence.cut)
    }
    blocking += [READERS[kind][0] for kind in family.needs if kind not in whole]
    deciding = [check.reading for check in checks if check.reading and check.evidence.kind in family.deciding]
    unread = [part for each in deciding for part in each.unread if not any(part in other.covers for other in deciding)]
    proof = _proof(family, checks, case)
    if proof and not blocking and not unread:
        fullest = min(proof, key=lambda reading: len(reading.unread)).summary
        return Category.FALSE_POSITIVE, Confidence.MEDIUM if gaps else Confidence.HIGH, f"False alarm: {fullest}"

    unchecked = [*unread[:6], *blocking]
    if not proof:
        lacking = [lack for c in checks if c.evidence.kind in family.deciding and (lack := _lacking(c, family, case))]
        unchecked = [*(lacking[:1] or [c.title for c in gaps if c.evidence.kind in family.deciding]), *unchecked]
    why = f" ({NOT_IN_INVENTORY})" if any(NOT_IN_INVENTORY in check.evidence.text for check in gaps) else ""
    if not unchecked and not why:
        return Category.UNKNOWN, Confidence.LOW, "No fault found, but nothing that was checked disproves the alert"
    what = ", ".join(dict.fromkeys(unchecked)) or "the host itself"
    return Category.UNKNOWN, Confidence.LOW, f"Could not check {what}{why}, so the alert stands"


def _proof(family: Family, checks: Sequence[Check], case: Case) -> list[Reading]:
    """The readings that each disprove the alert."""
    indispensable = [check for check in checks if check.reading and check.evidence.kind in family.indispensable]
    if not all(check.shows_health(family.topic) for check in indispensable):
        return []
    # Health now says nothing of an alert that ended long ago.
    over = case.now and case.ended and case.now - case.ended > _LONG_RESOLVED
    return [
        check.reading
        for kind in family.deciding
        if not over or kind in _OF_THE_PAST
        for check in checks
        # A follow-up sees one unit or disk, and the model chose which.
        if check.evidence.kind == kind and not check.evidence.argument and not check.evidence.cut
        if check.reading and family.topic in check.reading.clears and not _lacking(check, family, case)
    ]


def _lacking(check: Check, family: Family, case: Case) -> str:
    """What the alert is about that this reading does not measure."""
    if not (reading := check.reading):
        return ""
    if reading.lacks or family.topic not in reading.clears:
        return reading.lacks
    if unseen := unseen_by(check.evidence, family.topic, case):
        return unseen
    # Elsewhere a time is how long the trouble has lasted. Shares are held against `noticed_from`.
    timed = family.topic is Topic.CLOCK or family.deciding == ("ping",)
    answered = {"", "%", *(figure.unit for figure in reading.figures), *(() if timed else ("ms",))}
    return next((f"the alert's limit in {limit.unit}" for limit in limits_of(case) if limit.unit not in answered), "")
