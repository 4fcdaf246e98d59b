format: 1
title: "An arrival goes around, and a van then crosses"
kind: normal
expected: silent
airfield: {taxiways: [1200]}
movers:
  - id: ARR1
    type: airliner
    route:
      - {do: approach, seconds: 45, height: 70, say: land 09 ARR1}
      - {do: go_around}
  - id: OPS1
    type: van
    start: [1200, 110]
    route:
      - {do: wait, seconds: 62}
      - {do: taxi, to: [1200, -130], say: cross 09 OPS1}
