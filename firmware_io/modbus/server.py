"""Serves the register map from the circuit's working loop, so a hung circuit answers nothing."""

import logging
import math
from collections.abc import Sequence

from airfield.alerts import fault
from airfield.interface_settings import ModbusPort
from airfield.messages import Alert
from airfield.site import Site
from firmware_io.circuit.hub import Hub
from firmware_io.modbus import rtu
from firmware_io.modbus.buttons import Buttons
from firmware_io.modbus.readings import Readings
from firmware_io.tower.channel import RefusedError
from firmware_io.tower.port import SerialPort

log = logging.getLogger(__name__)

BITS_PER_CHARACTER = 11
SHORTEST_GAP = 0.00175


class Registers:
    """The circuit as one master sees it at the time `now`."""

    def __init__(self, site: Site, hub: Hub, read_only: bool = False) -> None:
        self.now = 0.0
        self._hub, self._read_only = hub, read_only
        self._readings, self._buttons = Readings(site), Buttons(site)

    def read(self, address: int, count: int) -> list[int]:
        """Raises ModbusError."""
        hub = self._hub
        if address + count > self._readings.size:
            raise rtu.ModbusError(rtu.ILLEGAL_ADDRESS)
        if hub.report is None:
            raise rtu.ModbusError(rtu.DEVICE_FAILURE)
        values = self._readings.values(hub.report, hub.board, hub.active, self.now)
        return [int(values.get(at, 0)) for at in range(address, address + count)]

    def write(self, address: int, values: Sequence[int]) -> None:
        """Raises ModbusError."""
        if self._read_only:
            raise rtu.ModbusError(rtu.ILLEGAL_FUNCTION)
        standing = self._hub.report.clearances if self._hub.report else ()
        for order in self._buttons.orders(address, values, standing, self.now):
            try:
                self._hub.obey(order, self.now, "modbus")
            except RefusedError as error:
                log.warning("modbus: %s: %s", " ".join(order.words()), error)
                self._buttons.release(address, len(values))
                raise rtu.ModbusError(rtu.DEVICE_FAILURE) from None
            log.info("modbus: %s", " ".join(order.words()))


class _Device:
    """Our place on one bus."""

    def __init__(self, settings: ModbusPort, registers: Registers) -> None:
        self.port = SerialPort(settings.port, settings.baud, settings.parity[0].upper())
        self._settings, self._registers = settings, registers
        self._gap = max(3.5 * BITS_PER_CHARACTER / settings.baud, SHORTEST_GAP)
        self._heard = b""
        self._heard_at = math.inf  # while there is something that has not been looked at
        self._asked_at: float | None = None

    def serve(self, now: float) -> None:
        self._asked_at = now if self._asked_at is None else self._asked_at
        if data := self.port.read(now):
            self._heard = (self._heard + data)[-rtu.LONGEST_FRAME - rtu.MOST_STRAY_BYTES :]
            self._heard_at = now
        elif now - self._heard_at >= self._gap:
            # The rest is kept, since a USB adapter can put a gap in the middle of a frame.
            self._heard_at = math.inf
            if request := rtu.last_request(self._heard, self._settings.unit):
                self._heard = b""
                self._asked_at = self._registers.now = now
                self.port.write(rtu.answer(request, self._registers))

    def problem(self, now: float) -> str:
        is_silent = self._asked_at is not None and now - self._asked_at > self._settings.silence
        return self.port.problem or f"no Modbus master polls {self.port.name}" * is_silent


class ModbusPorts:
    """Every port in `interfaces.modbus`. None of the methods blocks."""

    def __init__(self, site: Site, hub: Hub) -> None:
        self._devices = [
            _Device(settings, Registers(site, hub, settings.read_only))
            for settings in site.interfaces.modbus
        ]

    def serve(self, now: float) -> None:
        """Answer the requests that are complete. Call it after each of the hub's steps."""
        for device in self._devices:
            device.serve(now)

    def faults(self, now: float, utc: float) -> list[Alert]:
        """A fault for each port that is lost, or whose master is silent."""
        return [
            fault("serial_fault", f"modbus{number}", cause, utc)
            for number, device in enumerate(self._devices, 1)
            if (cause := device.problem(now))
        ]

    def close(self) -> None:
        """Release the ports."""
        for device in self._devices:
            device.port.close()
