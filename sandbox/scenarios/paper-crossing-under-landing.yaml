format: 1
title: "A crossing aircraft enters while a landing clearance stands"
kind: paper
expected: alarm
airfield: {taxiways: [700]}
movers:
  - id: ARR1
    type: airliner
    route:
      - {do: approach, seconds: 40, say: land 09 ARR1}
      - {do: land}
  - id: CRS1
    type: airliner
    meets: ARR1
    start: [700, 190]
    route:
      - {do: taxi, to: [700, -190]}
