"""Sensors with no reading. An empty header reads like a dead fan, so something else must say that it is fitted."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nodetriage.diagnosis.parsers.ipmi_sensors import Sensor
from nodetriage.diagnosis.rules.bmc.parts import Part, part_watched_by, supply_number, words_of


class _Name(NamedTuple):
    """`Fan3B` is the sensor `b` of the `fan` numbered `3`."""

    kind: str
    number: str
    sensor: str

    @classmethod
    def of(cls, sensor: Sensor) -> "_Name":
        return cls(*(*re.split(r"(\d+)", words_of(sensor.name), maxsplit=1), "", "")[:3])


def silent_supplies(rows: Sequence[Sensor], *, beside_another: bool) -> list[Sensor]:
    """Healthy supplies have minor sensors with no reading, so it takes the status, or every sensor of one supply."""
    supplies = [(supply_number(each.name, each.entity), each) for each in rows if part_watched_by(each) is Part.SUPPLY]
    heard = {number for number, sensor in supplies if sensor.level is not None}
    return [
        sensor
        for number, sensor in supplies
        if number and sensor.level is None and (number not in heard or "status" in sensor.name.lower())
        if not beside_another or heard - {"", number}
    ]


def silent_fans(rows: Sequence[Sensor]) -> tuple[list[Sensor], list[Sensor]]:
    """Those that are fitted, and those that may be."""
    silent = [each for each in rows if each.level is None and part_watched_by(each) is Part.FAN]
    if not silent:
        return [], []
    # "0x00 | ok" is printed for a discrete sensor in any state.
    heard = [(_Name.of(each), each) for each in rows if each.level is not None and each.bits != 0]
    fitted, unsure = [], []
    for fan in silent:
        name = _Name.of(fan)
        beside = [each for other, each in heard if other[:2] == name[:2]]
        own = [each for each in beside if part_watched_by(each) is Part.FAN]
        said = " ".join(state for each in own for state in each.states).lower()
        if "absent" in said or "redund" in fan.name.lower():
            continue
        # A second rotor, or a supply's fan, that the same sensor of its neighbour shows to be usual here.
        odd = beside and any((other.kind, other.sensor) == (name.kind, name.sensor) for other, _ in heard)
        if odd or ("presen" in said and all(each.value is None for each in own)):
            fitted.append(fan)
        # A BMC disables the sensors of the slots that it knows to be empty.
        elif not (own or supply_number(fan.name, fan.entity) or "disabled" in fan.line.lower()):
            unsure.append(fan)
    return fitted, unsure
