format: 1
title: "Reconstruction: a take-off from the wrong runway"
kind: reconstruction
expected: alarm
weather: {night: true}
airfield: {layout: crossing}
impact: 58
movers:
  - id: COM5191
    type: airliner
    runway: 18
    start: [60, 130]
    route:
      - {do: taxi, to: [[60, 0], [110, 0]], say: takeoff 09 COM5191}
      - {do: takeoff}
