"""Turns a clip's pictures into a video that a browser plays.

The recorder runs this module as a process of its own, which takes only the time that is spare.
"""

import sys
from collections.abc import Iterator
from datetime import datetime, timezone
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from cv2.typing import MatLike

from airfield.messages import Preview
from airfield.saving import saving
from central.recording.filming import LONGEST_CLIP, Clip
from central.recording.reader import Recording
from central.recording.schema import clip_path

RATE = 5
# A picture is held no longer, so that a frozen camera does not pass for a still scene.
HELD_FOR = 2.5
WHITE, AMBER, SKY = (255, 255, 255), (0, 159, 230), (233, 180, 86)


def _caption(picture: MatLike, camera: str, utc: float, remark: str = "") -> MatLike:
    text = f"{camera}  {datetime.fromtimestamp(utc, timezone.utc):%Y-%m-%d %H:%M:%S.%f}"[:-5]
    picture[:20] = picture[:20] // 3
    font = cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(picture, f"{text} UTC  {remark}", (6, 14), font, 0.42, WHITE, 1, cv2.LINE_AA)
    return picture


def marked(preview: Preview) -> MatLike | None:
    """The picture with its zone, its objects and its time, or None if it is no picture."""
    if not preview.jpeg:
        return None
    picture = cv2.imdecode(np.frombuffer(preview.jpeg, np.uint8), cv2.IMREAD_COLOR)
    if picture is None:
        return None
    scale = picture.shape[1] / max(preview.size[0], 1)
    shapes = [(preview.zone, WHITE)]
    shapes += [(figure.outline, AMBER if figure.in_zone else SKY) for figure in preview.figures]
    for corners, colour in shapes:
        if corners:
            points = np.rint(np.multiply(corners, scale)).astype(np.int32)
            cv2.polylines(picture, [points], True, colour, 1, cv2.LINE_AA)
    return _caption(picture, preview.camera, preview.time)


def _pictures(previews: list[Preview], clip: Clip) -> Iterator[MatLike]:
    """One for each frame of the video, all of one size."""
    first = next((found for p in previews if (found := marked(p)) is not None), None)
    if first is None:
        return
    height, width = (max(side & ~1, 2) for side in first.shape[:2])
    times, shown, picture = [preview.time for preview in previews], -1, None
    last = min(clip.ended, times[-1] + 1 / RATE, clip.began + 2 * LONGEST_CLIP)
    for utc in np.arange(clip.began, last, 1 / RATE).tolist():
        index = int(np.searchsorted(times, utc, "right")) - 1
        if index != shown:
            shown, picture = index, marked(previews[index])
        if picture is None or utc - times[index] > HELD_FOR:
            yield _caption(np.zeros((height, width, 3), np.uint8), clip.camera, utc, "no picture")
        else:
            yield cv2.resize(picture, (width, height))


def encode(recording: Recording, clip: Clip) -> bytes:
    """VP8 in WebM, beginning at the clip's start. Empty if its pictures are gone."""
    previews = list(recording.previews(clip.began, clip.ended, clip.camera))
    with TemporaryDirectory() as folder:
        path, writer = Path(folder, "clip.webm"), None
        for picture in _pictures(previews, clip):
            size = picture.shape[1], picture.shape[0]
            writer = writer or cv2.VideoWriter(
                str(path), cv2.VideoWriter.fourcc(*"VP80"), RATE, size
            )
            writer.write(picture)
        if writer is None:
            return b""
        writer.release()
        return path.read_bytes()


def main(folder: Path, target: Path, names: list[str]) -> None:
    """Write these clips of the recording in `folder` below `target`."""
    cv2.setNumThreads(1)
    with Recording(folder) as recording:
        for clip in (clip for clip in recording.clips() if clip.id in names):
            if video := encode(recording, clip):
                path = clip_path(target, clip.id)
                path.parent.mkdir(exist_ok=True)
                with saving(path) as file:
                    file.write(video)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
