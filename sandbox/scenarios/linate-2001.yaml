format: 1
title: "Reconstruction: a lost business jet taxis across a departure in fog"
kind: reconstruction
expected: alarm
weather: {visibility: 100}
say: lowvis on
movers:
  - id: SAS686
    type: airliner
    start: [60, 0]
    route:
      - {do: wait, seconds: 15, say: lineup 09 SAS686}
      - {do: wait, seconds: 4, say: takeoff 09 SAS686}
      - {do: takeoff}
  - id: DIEVX
    type: turboprop
    meets: SAS686
    transponder: false
    start: [1200, 190]
    route:
      - {do: taxi, to: [1200, -190]}
