format: 1
title: "Reconstruction: a take-off from the closed parallel runway"
kind: reconstruction
expected: alarm
weather: {visibility: 450, night: true, rain: true}
airfield: {layout: parallel, closed: 09R}
impact: 66
movers:
  - id: SIA006
    type: widebody
    runway: 09R
    start: [60, 130]
    route:
      - {do: taxi, to: [[60, 0], [110, 0]], say: takeoff 09 SIA006}
      - {do: takeoff}
