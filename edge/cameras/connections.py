"""One connection to each kind of live source: a generator of pictures that ends on any trouble."""

import os
import select
import shlex
import subprocess
import time
from collections.abc import Generator

import cv2
import numpy as np
from numpy.typing import NDArray

from airfield.timing import LagMeter
from edge.cameras.capture import OPEN_TIMEOUT, READ_TIMEOUT, open_with_ffmpeg
from edge.cameras.files import VideoFile

Pictures = Generator[NDArray[np.uint8], None, None]
GSTREAMER = "gst-launch-1.0"
MOST_LAG = 1.0
CSI_PIPELINE = (
    "nvarguscamerasrc sensor-id={} ! video/x-raw(memory:NVMM),width=1920,height=1080,"
    "framerate=30/1 ! nvvidconv ! video/x-raw,format=I420"
)
# Y4M states its own picture size. The leaky queue drops what is not read in time.
Y4M_SINK = (
    "! queue leaky=downstream max-size-buffers=1 ! videoconvert ! video/x-raw,format=I420 "
    "! y4menc ! fdsink sync=false"
)


def _drain(capture: cv2.VideoCapture, has_clock: bool) -> Pictures:
    meter, patience = LagMeter(), OPEN_TIMEOUT
    try:
        while True:
            asked_at = time.monotonic()
            decoded, picture = capture.read()
            now = time.monotonic()
            # A read that timed out can still succeed, with an old picture from a buffer.
            if not decoded or now - asked_at > patience:
                return
            if has_clock and meter.lag(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, now) > MOST_LAG:
                return
            patience = 0.9 * READ_TIMEOUT
            yield np.asarray(picture)
    finally:
        capture.release()


def stream_pictures(url: str) -> Pictures:
    """RTSP, or any other URL that FFmpeg opens."""
    scheme, _, rest = url.partition("://")
    has_clock = scheme.lower().startswith("rtsp")
    return _drain(open_with_ffmpeg(f"{scheme.lower()}://{rest}"), has_clock)


def usb_pictures(device: str, size: tuple[int, int] | None = None) -> Pictures:
    """A camera by number, or by its path under /dev. Its driver picks the mode nearest `size`."""
    if device.isdecimal():
        capture = cv2.VideoCapture(int(device))
    else:
        capture = cv2.VideoCapture(os.path.realpath(device), cv2.CAP_V4L2)
    if size:
        # USB 2 cannot carry raw 1080p at speed.
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    return _drain(capture, has_clock=False)


def played_pictures(video: VideoFile) -> Pictures:
    """A file, at its own pace."""
    began = time.monotonic()
    for frame in video.frames():
        time.sleep(max(0, began + frame.t - time.monotonic()))
        yield frame.picture


def gstreamer_command(source: str) -> list[str]:
    """The command for `csi:N` or `gst:PIPELINE`. No shell sees it."""
    kind, _, rest = source.partition(":")
    pipeline = CSI_PIPELINE.format(int(rest or 0)) if kind.lower() == "csi" else rest
    return [GSTREAMER, "-q", *shlex.split(f"{pipeline} {Y4M_SINK}")]


class _TimedPipe:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.patience = OPEN_TIMEOUT

    def read(self, count: int) -> bytearray:
        data = bytearray(count)
        rest = memoryview(data)
        while rest:
            is_ready = select.select([self._descriptor], [], [], self.patience)[0]
            received = os.readv(self._descriptor, [rest]) if is_ready else 0
            if not received:
                raise EOFError
            rest = rest[received:]
        return data

    def line(self) -> bytes:
        return b"".join(iter(lambda: bytes(self.read(1)), b"\n"))


def gstreamer_pictures(command: list[str]) -> Pictures:
    """A GStreamer process, since OpenCV's wheels are built without GStreamer."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=subprocess.PIPE, stderr=quiet) as process:
        assert process.stdout
        pipe = _TimedPipe(process.stdout.fileno())
        try:
            # Jetson's camera driver prints its own lines on standard output.
            while not (header := pipe.line()).startswith(b"YUV4MPEG2"):
                pass
            fields = {word[:1]: word[1:] for word in header.split()}
            width, height = int(fields[b"W"]), int(fields[b"H"])
            if width % 8 or height % 2:
                raise ValueError("the picture's width must be a multiple of 8, and its height even")
            while pipe.line().startswith(b"FRAME"):
                planes = np.frombuffer(pipe.read(width * height * 3 // 2), np.uint8)
                pipe.patience = READ_TIMEOUT
                yield np.asarray(cv2.cvtColor(planes.reshape(-1, width), cv2.COLOR_YUV2BGR_I420))
        except EOFError:
            return
        finally:
            process.kill()
