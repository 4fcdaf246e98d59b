format: 1
title: "Reconstruction: a commuter is forgotten in position, and a jet is cleared to land"
kind: reconstruction
expected: alarm
weather: {night: true}
airfield: {taxiways: [670]}
movers:
  - id: USA1493
    type: airliner
    begins: 50
    route:
      - {do: approach, seconds: 60, say: land 09 USA1493}
      - {do: land}
  - id: SKW5569
    type: turboprop
    transponder: false
    start: [670, 130]
    route:
      - {do: taxi, to: [[670, 0], [700, 0]], say: lineup 09 SKW5569}
      - {do: wait, seconds: 90}
