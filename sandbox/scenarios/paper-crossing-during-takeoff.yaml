format: 1
title: "A crossing aircraft enters during a take-off"
kind: paper
expected: alarm
airfield: {taxiways: [60, 1200]}
movers:
  - id: DEP1
    type: airliner
    start: [60, 0]
    route:
      - {do: wait, seconds: 6, say: lineup 09 DEP1}
      - {do: wait, seconds: 4, say: takeoff 09 DEP1}
      - {do: takeoff}
  - id: CRS1
    type: airliner
    meets: DEP1
    start: [1200, 190]
    route:
      - {do: taxi, to: [1200, -190]}
