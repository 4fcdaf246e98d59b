format: 1
title: "Reconstruction: a turboprop lines up uncleared and stands 40 s under an arrival"
kind: reconstruction
expected: alarm
weather: {night: true}
airfield: {taxiways: [400]}
movers:
  - id: JAL516
    type: widebody
    route:
      - {do: approach, seconds: 80, say: land 09 JAL516}
      - {do: land}
  - id: JA722A
    type: turboprop
    transponder: false
    meets: JAL516
    early_by: 48
    start: [400, 170]
    route:
      - {do: taxi, to: [[400, 0], [440, 0]]}
      - {do: wait, seconds: 70}
