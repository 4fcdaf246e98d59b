"""Whatever a box may validly say, the services run on and still warn of another box's traffic."""

from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from airfield.messages import BoxReport
from firmware_io.tower.desk import typed_order
from tests.firmware_io.link.bench import Bench

NUMBERS = st.sampled_from([0, -1, 5e-324, 500, 1e6, -1e6, 1e9, 1e39, 1e308, -1e308])
POINTS = st.tuples(NUMBERS, NUMBERS)
SIGHTINGS = st.fixed_dictionaries(
    {
        "track": st.sampled_from([0, 1, -1, 2**31, 2**63, -(2**80)]),
        "kind": st.sampled_from(["aircraft", "person", "unknown"]),
        "in_zone": st.booleans(),
        "motion": st.sampled_from(["moving", "stopped"]),
    },
    optional={
        "position": POINTS,
        "covariance": st.tuples(NUMBERS, NUMBERS, NUMBERS),
        "outline": st.lists(POINTS, max_size=4),
    },
)


@settings(max_examples=40)
@given(st.lists(SIGHTINGS, max_size=3), NUMBERS)
def test_extreme_numbers_stop_nothing(sightings, number):
    bench = Bench()
    bench.down, bench.occupants["B"] = {"A"}, [(2000, 0)]
    bench.hub.obey(typed_order("land 09 one"), 0)
    lines = {"camera": "A", "state": "occupied", "line": True, "second": False}
    for sequence in range(20):
        stamp = {"boot": "a", "sequence": sequence, "uptime": number + bench.now, "time": 0}
        echoes = {bench.nodes["central"].boot: number}
        try:
            bench.wires["A"].send(
                BoxReport(**stamp, **lines, echoes=echoes, sightings=sightings, sighted=bench.now)
            )
        except ValidationError:
            return
        bench.step()
    assert "runway_occupied" in dict(bench.standing())
