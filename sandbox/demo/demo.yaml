format: 1
title: A crossing under a landing clearance, an ordinary departure, and a stand on the runway
expected: silent  # so that the run is not cut short at the first conflict
airfield: {length: 2400, taxiways: [500, 1100]}
movers:
  - id: ALPHA1
    type: airliner
    route:
      - {do: approach, seconds: 30, height: 25, say: land 09 ALPHA1}
      - {do: go_around}
  - id: BRAVO2
    type: airliner
    transponder: false
    start: [1100, 150]
    route:
      - {do: taxi, to: [1100, -400], knots: 18}
  - id: CHARLIE3
    type: airliner
    start: [500, 330]
    begins: 42
    route:
      - {do: taxi, to: [500, 150], knots: 20}
      - {do: taxi, to: [[500, 0], [560, 0]], say: takeoff 09 CHARLIE3}
      - {do: takeoff}
  - id: DELTA4
    type: turboprop
    transponder: false
    start: [500, 400]
    begins: 85
    route:
      - {do: taxi, to: [500, 130], knots: 22}
      - {do: taxi, to: [[500, 0], [525, 0]]}
      - {do: wait, seconds: 45}
      - {do: taxi, to: [[560, 0], [500, -40], [500, -300]], knots: 20}
  - id: ECHO5
    type: widebody
    begins: 135
    route:
      - {do: approach, seconds: 55, height: 60, say: land 09 ECHO5}
      - {do: go_around}
