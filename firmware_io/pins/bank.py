"""Opens a computer's pins, and closes them all together."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from gpiozero import Device, Factory, GPIOZeroError, InputDevice, OutputDevice

from airfield.equipment import Header
from airfield.errors import EquipmentError


class PinBank(ExitStack):
    """The pins of one header. The chip is opened with the first pin, unless `factory` is given."""

    def __init__(self, header: Header, factory: Factory | None = None) -> None:
        super().__init__()
        self._header, self._factory = header, factory

    def output(self, pin: int, active_low: bool) -> OutputDevice:
        """An output that starts inactive."""
        return self._open(OutputDevice, pin, active_high=not active_low, initial_value=False)

    def input(self, pin: int, active_low: bool) -> InputDevice:
        """An input that is pulled to inactive."""
        return self._open(InputDevice, pin, pull_up=active_low)

    def _open(self, device: Callable[..., Any], pin: int, **options: bool) -> Any:
        try:
            if self._factory is None:
                self._factory = self._open_factory()
            return self.enter_context(device(pin, pin_factory=self._factory, **options))
        except (OSError, GPIOZeroError) as error:
            raise EquipmentError(f"pin {pin} on {self._header.chip}: {error}") from None

    def _open_factory(self) -> Factory:
        if self._header.driver == "gpiozero":
            Device.ensure_pin_factory()
            return Device.pin_factory
        # gpiod exists on Linux only.
        from firmware_io.pins.gpiod_factory import GpiodFactory

        return self.enter_context(GpiodFactory(self._header.chip))
