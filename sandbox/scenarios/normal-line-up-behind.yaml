format: 1
title: "Lining up behind a departure"
kind: normal
expected: silent
airfield: {taxiways: [60]}
movers:
  - id: DEP1
    type: airliner
    start: [120, 0]
    route:
      - {do: wait, seconds: 6, say: lineup 09 DEP1}
      - {do: wait, seconds: 4, say: takeoff 09 DEP1}
      - {do: takeoff}
  - id: DEP2
    type: airliner
    start: [60, 125]
    route:
      - {do: wait, seconds: 18}
      - {do: taxi, to: [[60, 0], [110, 0]], say: lineup 09 DEP2}
      - {do: wait, seconds: 15}
