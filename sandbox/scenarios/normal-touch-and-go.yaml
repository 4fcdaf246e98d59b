format: 1
title: "A touch-and-go"
kind: normal
expected: silent
movers:
  - id: TRAIN1
    type: light
    route:
      - {do: approach, seconds: 35, say: land 09 TRAIN1}
      - {do: land, knots: 40}
      - {do: takeoff}
