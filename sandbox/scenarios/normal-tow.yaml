format: 1
title: "A tug tows an aircraft across"
kind: normal
expected: silent
say: cross 09 TOW1
airfield: {taxiways: [1200]}
movers:
  - id: TUG
    type: van
    start: [1200, 110]
    route:
      - {do: taxi, to: [1200, -170], knots: 9}
  - id: TOWED
    type: airliner
    transponder: false
    start: [1200, 138]
    route:
      - {do: taxi, to: [1200, -142], knots: 9}
