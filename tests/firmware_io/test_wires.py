from types import SimpleNamespace

import pytest
from gpiozero.pins.mock import MockConnectedPin, MockFactory

from airfield.equipment import BoxPins, Header, WirePins
from airfield.errors import EquipmentError
from firmware_io.pins.bank import PinBank
from firmware_io.pins.wires import Levels, WireDriver, WireReceiver

OUT, IN = {"line": 17, "second": 27, "ok": 22}, {"line": 5, "second": 6, "ok": 13}


class Cable:
    def __init__(self, active_low=False):
        self.factory, self.now = MockFactory(), 0.0
        self.bank = PinBank(Header(), self.factory)
        for wire, pin in OUT.items():
            self.factory.pin(pin, MockConnectedPin, input_pin=self.factory.pin(IN[wire]))
        self.receiver = WireReceiver(WirePins(**IN, active_low=active_low), self.bank)
        self.driver = WireDriver(BoxPins(**OUT, active_low=active_low), self.bank)

    def run(self, seconds, levels, healthy=True):
        for _ in range(round(seconds / 0.04)):
            self.now += 0.04
            self.driver.drive(Levels(*levels), healthy, self.now)
            result = self.receiver.read(self.now)
        return result


@pytest.mark.parametrize("active_low", [False, True])
def test_levels_cross_the_wires(active_low):
    cable = Cable(active_low)
    assert cable.run(0.2, (0, 0)) == ((0, 0), "")
    assert cable.run(0.04, (1, 0)) == ((1, 0), "")
    assert cable.factory.pin(17).state != active_low
    assert cable.run(0.04, (1, 1)) == ((1, 1), "")
    assert cable.run(0.12, (0, 0)) == ((0, 0), "")


def test_a_box_that_has_never_pulsed_is_a_fault():
    assert Cable().run(0.2, (0, 0), healthy=False)[1]


@pytest.mark.parametrize("pulses", [0.2, 0.24])
def test_a_box_that_loses_power_is_latched_high(pulses):
    cable = Cable()
    cable.run(pulses, (1, 0))
    cable.factory.pin(13).drive_low()
    assert cable.run(0.4, (0, 0), healthy=False)[0] == (1, 0)
    assert cable.run(1, (0, 0), healthy=False) == ((1, 0), "its OK pulses have stopped")
    assert cable.run(0.2, (0, 0)) == ((0, 0), "")


def test_a_line_that_does_not_read_back_stops_the_pulses():
    factory = MockFactory()
    factory.pin(27, MockConnectedPin, input_pin=factory.pin(24))
    bank = PinBank(Header(), factory)
    driver = WireDriver(BoxPins(**OUT, read_back={"line": 23, "second": 24}), bank)
    assert not any(driver.drive(Levels(False, True), True, t / 10) for t in range(5))
    pulses = len(factory.pin(22).states)
    faults = [driver.drive(Levels(True, True), True, t / 10) for t in range(5, 10)]
    assert "read back" in faults[-1] and len(factory.pin(22).states) == pulses > 4


class FakeChip:
    """Stands in for the kernel's pins, and records every level that a line is driven to."""

    def __init__(self, _path):
        self.driven, self.released, self.settings = [], [], {}

    def get_info(self):
        return SimpleNamespace(num_lines=200)

    def request_lines(self, config, consumer):
        self.reconfigure_lines(config)
        return self

    def reconfigure_lines(self, config):
        for line, settings in config.items():
            self.settings[line] = settings
            if settings.direction.name == "OUTPUT":
                self.set_value(line, settings.output_value)

    def set_value(self, line, value):
        self.driven.append((line, value.value))

    def get_value(self, line):
        from gpiod.line import Value

        return Value(int(self.settings[line].bias.name == "PULL_UP"))

    def release(self):
        self.released.append(len(self.driven))

    def close(self):
        pass


def test_an_active_low_output_on_gpiod_is_never_pulsed(monkeypatch):
    gpiod = pytest.importorskip("gpiod")
    chip = FakeChip("")
    monkeypatch.setattr(gpiod, "Chip", lambda _: chip)
    with PinBank(Header()) as bank:
        horn = bank.output(144, active_low=True)
        assert chip.driven == [(144, 1)]
        horn.on()
        assert not bank.input(85, active_low=True).value
        with pytest.raises(EquipmentError, match="no line 300"):
            bank.output(300, active_low=False)
    assert chip.driven == [(144, 1), (144, 0), (144, 1)] and chip.released[-1] == 3


def test_a_missing_chip_is_a_fault_and_not_an_emulation(tmp_path):
    pytest.importorskip("gpiod")
    with pytest.raises(EquipmentError, match=r"pin 17 on .*gpiochip9"):
        PinBank(Header(chip=str(tmp_path / "gpiochip9"))).output(17, False)
