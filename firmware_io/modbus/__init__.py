"""Modbus RTU, for button panels and lighting controllers."""
