format: 1
title: "A take-off starts while an aircraft crosses"
kind: paper
expected: alarm
airfield: {taxiways: [60, 500]}
movers:
  - id: DEP1
    type: airliner
    start: [60, 0]
    route:
      - {do: wait, seconds: 25}
      - {do: wait, seconds: 4}
      - {do: takeoff}
  - id: CRS1
    type: airliner
    meets: DEP1
    start: [500, 190]
    route:
      - {do: taxi, to: [500, -190], knots: 7}
