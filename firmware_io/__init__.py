"""Everything on a wire: pins, the circuit, serial protocols and the link."""
