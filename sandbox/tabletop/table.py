"""The whole system behind one webcam: a box for each camera, the central node and the circuit."""

from airfield.messages import Alert, BoxReport, CentralReport, CircuitReport
from airfield.surveillance import blank_plots
from calibration.mat.layout import Mat
from central.node import CentralNode
from edge.box import Box
from edge.cameras.capture import Frame
from firmware_io.circuit.hub import Hub
from firmware_io.circuit.panel import Panel
from firmware_io.pins.bank import PinBank
from sandbox.rig import MemoryPort
from sandbox.tabletop.webcam import Webcam


class Table:
    def __init__(self, mat: Mat) -> None:
        self.webcam, site, peers = Webcam(mat), mat.site, []
        self.hub = Hub(site, MemoryPort(peers, CircuitReport), Panel(site, PinBank(site.circuit)))
        self.central = CentralNode(site, MemoryPort(peers, CentralReport))
        self.boxes = {
            c.id: Box(c, site.line_rule, MemoryPort(peers, BoxReport)) for c in site.cameras
        }

    def step(self, frame: Frame | None, now: float, utc: float) -> list[Alert]:
        if frame:
            self.webcam.see(frame)
        for name, camera in self.webcam.cameras.items():
            self.boxes[name].step(camera.outlook, camera.sightings if frame else None, now, utc)
        self.central.step(blank_plots(0), {}, now, utc)
        for name, camera in self.webcam.cameras.items():
            self.boxes[name].step(camera.outlook, None, now, utc)
        return self.hub.step(now, utc)
