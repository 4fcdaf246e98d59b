"""The circuit computer's pins: wires from the boxes, switches, horns, lamps and lights."""

from collections.abc import Collection

from airfield.site import Site
from firmware_io.pins.bank import PinBank
from firmware_io.pins.wires import Pulse, WireReceiver


class Panel:
    """Whatever the site file gives a pin. Runways go by their full names."""

    def __init__(self, site: Site, bank: PinBank) -> None:
        self.wires = {
            camera.id: WireReceiver(camera.circuit_inputs, bank)
            for camera in site.cameras
            if camera.circuit_inputs
        }
        self._ok = None if site.circuit.ok is None else Pulse(bank.output(site.circuit.ok, False))
        self._switches = {}
        self._outputs = {
            ("light", light.id): bank.output(light.pin, light.active_low)
            for light in site.lights
            if light.pin is not None
        }
        for pins in site.circuit.pins:
            runway = next(runway.name for runway in site.runways if runway.answers_to(pins.runway))
            for (role, *_), pin in pins.pins():
                if role == "clearance_switch":
                    self._switches[runway] = bank.input(pin, pins.active_low)
                else:
                    self._outputs[str(role), runway] = bank.output(pin, pins.active_low)

    def switched_on(self) -> list[str]:
        """The runways whose landing switch is on."""
        return [runway for runway, switch in self._switches.items() if switch.value]

    def show(self, active: Collection[tuple[str, str | None]], now: float) -> None:
        """Turn on these outputs, such as ("horn", "09/27") or ("light", "A1"), and no others."""
        for key, output in self._outputs.items():
            output.value = key in active
        if self._ok:
            self._ok.beat(now)
