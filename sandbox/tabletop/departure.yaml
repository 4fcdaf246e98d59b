format: 1
title: An ordinary departure, while the next aircraft waits at a hold line
kind: normal
expected: silent
movers:
  - id: DEP1
    type: airliner
    start: [60, 115]
    route:
      - {do: wait, seconds: 2}
      - {do: taxi, to: [[60, 0], [110, 0]], say: takeoff 09 DEP1}
      - {do: takeoff}
  - id: CRS1
    type: airliner
    start: [700, 150]
    route:
      - {do: wait, seconds: 8}
      - {do: taxi, to: [700, 108]}
