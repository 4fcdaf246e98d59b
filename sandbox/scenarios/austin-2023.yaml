format: 1
title: "Reconstruction: a departure stands, then rolls under an arrival, in fog"
kind: reconstruction
expected: alarm
weather: {visibility: 400}
say: lowvis on
movers:
  - id: FDX1432
    type: widebody
    route:
      - {do: approach, seconds: 80, height: 20, say: land 09 FDX1432}
      - {do: go_around}
  - id: SWA708
    type: airliner
    begins: 15
    start: [60, 130]
    route:
      - {do: taxi, to: [[60, 0], [100, 0]], say: takeoff 09 SWA708}
      - {do: wait, seconds: 19}
      - {do: takeoff}
