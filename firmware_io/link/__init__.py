"""The network link between boxes, circuit and central node, on Zenoh."""
