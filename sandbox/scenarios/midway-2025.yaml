format: 1
title: "Reconstruction: a business jet crosses 6 s ahead of an arrival, which goes around"
kind: reconstruction
expected: alarm
airfield: {length: 2000, taxiways: [550]}
movers:
  - id: SWA2504
    type: airliner
    route:
      - {do: approach, seconds: 55, height: 6, say: land 09 SWA2504}
      - {do: go_around}
  - id: LXJ560
    type: turboprop
    meets: SWA2504
    early_by: 6
    start: [550, 190]
    route:
      - {do: taxi, to: [550, -190]}
