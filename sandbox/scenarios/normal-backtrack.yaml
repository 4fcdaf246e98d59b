format: 1
title: "A backtrack with a follower"
kind: normal
expected: silent
say: [enter 09 BACK1, enter 09 BACK2]
airfield: {taxiways: [900]}
movers:
  - id: BACK1
    type: turboprop
    start: [900, 120]
    route:
      - {do: taxi, to: [[900, 0], [250, 0]], knots: 22}
  - id: BACK2
    type: turboprop
    start: [900, 230]
    route:
      - {do: taxi, to: [[900, 0], [400, 0]], knots: 22}
