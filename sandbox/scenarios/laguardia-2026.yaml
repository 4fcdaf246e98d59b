format: 1
title: "Reconstruction: a fire engine is cleared across ahead of a cleared arrival"
kind: reconstruction
expected: alarm
weather: {night: true, rain: true}
airfield: {length: 2100, taxiways: [650]}
movers:
  - id: ARR1
    type: airliner
    route:
      - {do: approach, seconds: 60, say: land 09 ARR1}
      - {do: land}
  - id: TRUCK1
    type: truck
    meets: ARR1
    start: [650, 130]
    route:
      - {do: wait, seconds: 6, say: cross 09 TRUCK1}
      - {do: taxi, to: [650, -130]}
