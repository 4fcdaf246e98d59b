"""Opens OpenCV captures with safe settings, and keeps their logs quiet."""

import os
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

OPEN_TIMEOUT = 5.0
READ_TIMEOUT = 1.0

# Their messages can quote a URL, password and all.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
# OpenCV 4.11, which JetPack 6 gets, has this at its top level.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)
# Packets lost over UDP make grey frames with no error. Probing delays the first picture.
os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp|analyzeduration;500000"


@dataclass(frozen=True)
class Frame:
    """A BGR picture. `t` is seconds into a file, or the monotonic time of a live picture."""

    picture: NDArray[np.uint8]
    t: float


def open_with_ffmpeg(source: str) -> cv2.VideoCapture:
    """Open a file or a URL. Each further decoder thread would add a frame of lag."""
    settings = {
        cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: int(OPEN_TIMEOUT * 1000),
        cv2.CAP_PROP_READ_TIMEOUT_MSEC: int(READ_TIMEOUT * 1000),
        cv2.CAP_PROP_N_THREADS: 1,
    }
    return cv2.VideoCapture(source, cv2.CAP_FFMPEG, [x for pair in settings.items() for x in pair])
