format: 1
title: "Reconstruction: three vehicles are forgotten on the runway"
kind: reconstruction
expected: alarm
weather: {visibility: 3000, night: true, rain: true}
movers:
  - id: AFL3352
    type: airliner
    route:
      - {do: approach, seconds: 70, say: land 09 AFL3352}
      - {do: land}
  - id: DRYER1
    type: truck
    start: [600, -8]
  - id: DRYER2
    type: truck
    start: [625, 0]
  - id: DRYER3
    type: truck
    start: [650, 8]
