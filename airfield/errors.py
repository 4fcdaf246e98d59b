"""The two ways a command fails on purpose."""


class InputError(Exception):
    """Bad input. The message is one line naming the file, the place and the cause."""


class EquipmentError(Exception):
    """A provider, pin, port or address that was asked for cannot be had."""
