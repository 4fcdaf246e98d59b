format: 1
title: "Reconstruction: an uncleared take-off in fog, towards a backtracking aircraft"
kind: reconstruction
expected: alarm
weather: {visibility: 275}
say: [lowvis on, lineup 09 KLM4805, enter 09 PAA1736]
movers:
  - id: KLM4805
    type: widebody
    start: [60, 0]
    route:
      - {do: wait, seconds: 20}
      - {do: wait, seconds: 4}
      - {do: takeoff}
  - id: PAA1736
    type: widebody
    start: [1600, 0]
    route:
      - {do: taxi, to: [1100, 0], knots: 10}
