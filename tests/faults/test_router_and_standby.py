"""The rows of docs/failures.md for a site with a router and two central nodes."""

import pytest

pytestmark = [pytest.mark.xdist_group("faults with spares"), pytest.mark.timeout(600)]
HAS_SPARES = True


def test_each_central_node_covers_for_the_other(airport):
    airport.cue("occupied")
    airport.order("close 09")
    for name, how in (("central", "frozen"), ("standby", "frozen"), ("central", "killed")):
        airport.until(airport.is_well)
        with airport.stopped(name, how):
            airport.until(lambda n=name: airport.tower_shows("central_fault", n), note="announced")
            # Only a central node can lease the second vehicle, or raise this alarm.
            airport.until(lambda: not (airport.line("I2") or airport.tower_shows("circuit")))
            if how == "killed":
                airport.order("takeoff 09 DEP1")
                airport.until(lambda: airport.tower_shows("closed_runway"))
                airport.order("cancel 09 DEP1")


@pytest.mark.parametrize("how", ["killed", "frozen"])
def test_the_router_stops(airport, how):
    with airport.stopped("router", how):
        airport.until(
            lambda: all(airport.tower_shows("box_fault", name) for name in "AB"),
            lambda: airport.tower_shows("central_fault"),
            note="announced",
        )
        assert airport.line("I1")
