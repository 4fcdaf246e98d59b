import time
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from airfield.surveillance import blank_plots
from central.node import CentralNode
from central.orders import MOST_PENDING
from central.own_circuit import central_link
from firmware_io.circuit import memory as memory_module
from firmware_io.circuit.memory import Memory
from firmware_io.tower.channel import Channel
from firmware_io.tower.desk import TowerDesk, typed_order
from firmware_io.tower.port import SerialPort
from sandbox.demo.lockstep import free_loopback_link
from sandbox.demo.null_modem import NullModem
from tests.firmware_io.link.bench import TICK, Bench
from tests.support import small_site, wait_for


@pytest.fixture
def bench():
    bench = Bench()
    bench.run(0.3)
    return bench


def submit(bench, words):
    return bench.nodes["central"].submit(typed_order(words))


def test_an_order_is_obeyed_or_refused_with_its_cause(bench):
    good, bad = submit(bench, "land 09 one"), submit(bench, "land 18 one")
    bench.run(2 * TICK)
    assert good.result(0).accepted and bench.nodes["central"].clearances[0].mover == "ONE"
    assert (bad.result(0).accepted, bad.result(0).reason) == (False, "there is no runway 18")


def test_the_central_node_learns_of_orders_and_acknowledgements_from_elsewhere(bench):
    bench.occupants["A"] = [None, None]
    bench.run(0.5)
    bench.hub.obey(typed_order("ack"), bench.now, "panel")
    node, verdicts = bench.nodes["central"], []
    for _ in range(20):
        bench.step()
        verdicts += node.verdicts
    assert [(verdict.source, verdict.words) for verdict in verdicts] == [("panel", ("SILENCE",))]
    assert ("circuit", "09/27", "") in node.silenced


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.floats(0, 0.9))
def test_on_any_link_orders_are_obeyed_at_most_once_and_in_turn(seed, loss):
    bench, rng = Bench(cameras=""), np.random.default_rng(seed)
    bench.run(0.2)
    bench.delays = lambda *_: rng.exponential(0.3, rng.integers(1, 4) * (rng.random() > loss))
    obeyed, obey = [], bench.hub._orders.obey
    bench.hub._orders.obey = lambda order, now: obeyed.append(order.mover) or obey(order, now)
    futures = {}
    for number in range(10):
        futures[f"M{number}"] = submit(bench, f"cross 09 M{number}")
        bench.run(0.1)
    bench.run(2.1)
    settled = list(obeyed)
    bench.run(2)
    assert obeyed == settled == sorted(set(obeyed))
    assert {mover for mover, future in futures.items() if future.result(0).accepted} <= set(obeyed)


def test_a_restarted_circuit_does_not_obey_again(bench):
    bench.delays = lambda sender, _: [] if sender == "circuit" else [0]
    future = submit(bench, "land 09 one")
    bench.run(0.2)
    bench.start_circuit()
    bench.run(2)
    assert not bench.hub.report.clearances and "did not answer" in future.result(0).reason
    silent = submit(bench, "land 09 one")
    bench.step()
    assert silent.result(0).reason == "the circuit is silent"


def test_too_many_orders_are_refused_at_once(bench):
    futures = [submit(bench, "lowvis on") for _ in range(MOST_PENDING + 1)]
    bench.step()
    assert "already wait" in futures[-1].result(0).reason


def test_a_site_with_no_circuit_takes_orders_and_keeps_them(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    site = small_site("", link=free_loopback_link())
    for words in ("land 09 one", "close 09"):
        with central_link(site) as link:
            node = CentralNode(site, link)
            future = node.submit(typed_order(words))
            while not future.done():
                node.step(blank_plots(0), {}, time.monotonic(), time.time())
    assert node.clearances[0].mover == "ONE" and node.modes.closed == {"09/27": True}
    assert [alert.kind for alert in node.board.standing.values()] == ["closed_runway"]


def remembering(bench, path, *orders):
    with closing(Memory(path)) as memory:
        bench.start_circuit(memory)
        for words in orders:
            bench.hub.obey(typed_order(words), bench.now)
        bench.run(0.2)
    return bench.hub.report


def test_orders_and_the_term_outlive_the_circuit_whatever_the_wall_clock_does(bench, tmp_path):
    orders = "land 09 one", "takeoff 09 two", "close 09", "lowvis on", "inhibit 09 900"
    before = remembering(bench, tmp_path / "kept", *orders)
    bench.now += 400
    bench.clock_error = 1e6
    bench.start_node("central")
    after = remembering(bench, tmp_path / "kept")
    assert after.clearances == before.clearances[:1] and after.leader.term > before.leader.term
    assert after.modes.closed == {"09/27": True} and after.modes.low_visibility
    assert after.modes.inhibited["09/27"] == pytest.approx(500, abs=1)
    assert bench.standing() == {("inhibited", "")}


def test_an_old_order_to_open_does_not_overrule_a_closure_in_the_site_file(bench, tmp_path):
    remembering(bench, tmp_path / "kept", "open 09")
    assert remembering(bench, tmp_path / "kept").modes.closed == {}


def test_after_a_reboot_the_clearances_are_kept_and_doubted(bench, tmp_path, monkeypatch):
    before = remembering(bench, tmp_path / "kept", "land 09 one", "inhibit 09 900")
    monkeypatch.setattr(memory_module, "KERNEL_RUN", tmp_path / "another")
    after = remembering(bench, tmp_path / "kept")
    assert after.clearances == before.clearances and not after.modes.inhibited
    assert bench.standing() == {("circuit_fault", "clearances")}


def test_a_loss_is_announced_until_it_is_acknowledged(bench, tmp_path):
    (tmp_path / "kept").write_text('{"format": 1, "upt')
    assert "were lost" in remembering(bench, tmp_path / "kept").alerts[-1].detail
    assert (tmp_path / "kept.unread").exists()
    submit(bench, "ack")
    bench.run(0.2)
    assert not bench.standing()


def test_a_disk_that_cannot_keep_them_is_announced(bench, tmp_path):
    (tmp_path / "file").touch()
    remembering(bench, tmp_path / "file" / "kept", "land 09 one")
    bench.step()
    assert "would lose" in bench.hub.report.alerts[-1].detail and bench.hub.report.clearances


def test_the_tower_does_not_reopen_a_runway_that_the_display_has_closed(bench, tmp_path):
    with NullModem() as modem:
        ports = [modem.enter_context(closing(SerialPort(end, 115200))) for end in modem.ends]
        desk = TowerDesk(ports[1])

        def settled():
            for _ in range(20):
                bench.step(), modem.pump(), desk.step(bench.now, 0), modem.pump()
            return desk.channel.is_idle and bench.hub.report.modes.closed

        with closing(Memory(tmp_path / "kept")) as memory:
            bench.start_circuit(memory, Channel(ports[0]))
            desk.order(typed_order("open 27"))
            assert wait_for(settled) == {"09/27": False}
            submit(bench, "close 09")
            assert wait_for(settled) == {"09/27": True}
        with closing(Memory(tmp_path / "kept")) as memory:
            bench.start_circuit(memory, Channel(ports[0]))
            assert wait_for(settled) == {"09/27": True}
