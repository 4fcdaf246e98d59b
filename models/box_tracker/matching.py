"""Pairs tracks with detections."""

from typing import Any

import numpy as np

from models.jit import kernel

LEAST_OVERLAP = 0.25
LEAST_OVERLAP_IF_WEAK = 0.4
OTHER_CLASS_DISCOUNT = 0.5
WIDEST_MARGIN = 0.7
LANES = 32


@kernel
def _affinity(track: Any, detection: Any, margin: Any, is_strong: bool) -> float:
    """IoU with both boxes grown by the track's uncertainty, so that slow cameras work too."""
    box = track.box
    across = min(box[2], detection[2]) - max(box[0], detection[0]) + margin
    down = min(box[3], detection[3]) - max(box[1], detection[1]) + margin
    own = (box[2] - box[0] + margin) * (box[3] - box[1] + margin)
    other = (detection[2] - detection[0] + margin) * (detection[3] - detection[1] + margin)
    overlap = across * down / (own + other - across * down)
    if int(detection[5]) != track.kind:
        overlap *= OTHER_CLASS_DISCOUNT
    if not overlap >= (LEAST_OVERLAP if is_strong else LEAST_OVERLAP_IF_WEAK):
        return 0.0
    # Between rivals, prefer a sure detection and a track that is well known and just seen.
    doubt = (1 + 2 * np.sqrt(track.position_variance)) * (1.0 if track.confirmed else 1.5)
    return float(overlap * (1.0 if is_strong else 0.7) / doubt)


@kernel
def match(tracks: Any, detections: Any, strong_score: float) -> Any:
    """Set each track's `detection`, best pairs first. Returns each detection's track, or -1."""
    count = len(detections)
    padded = -(-count // LANES) * LANES
    edges = np.full((4, padded), np.float32(-1e30))
    for row in range(count):
        for edge in range(4):
            edges[edge, row] = detections[row, edge]
    lefts, tops, rights, bottoms = edges[0], edges[1], edges[2], edges[3]
    touches = np.zeros(padded, np.uint8)
    words = touches.view(np.uint64)
    owners = np.full(count, -1, np.int32)
    bids = np.zeros(count, np.float32)
    for first in range(len(tracks)):
        tracks[first].detection = -1
        # A track that is outbid looks again, so the result is as if pairs were taken in order.
        bidder = first
        while bidder >= 0:
            track = tracks[bidder]
            x0, y0, x1, y1 = track.box[0], track.box[1], track.box[2], track.box[3]
            size = np.sqrt((x1 - x0) * (y1 - y0))
            margin = np.float32(size * min(1.5 * np.sqrt(track.position_variance), WIDEST_MARGIN))
            x0, y0, x1, y1 = x0 - margin, y0 - margin, x1 + margin, y1 + margin
            # This pass has no branches, so it compiles to vector code; the next skips in eights.
            for row in range(padded):
                touches[row] = (
                    (lefts[row] < x1) & (rights[row] > x0) & (tops[row] < y1) & (bottoms[row] > y0)
                )
            best, best_bid = -1, np.float32(0)
            for word in range(len(words)):
                if words[word]:
                    for row in range(8 * word, 8 * word + 8):
                        if touches[row]:
                            is_strong = detections[row, 4] >= strong_score
                            bid = np.float32(_affinity(track, detections[row], margin, is_strong))
                            if bid > best_bid and bid > bids[row]:
                                best, best_bid = row, bid
            track.detection = best
            if best < 0:
                break
            bids[best] = best_bid
            owners[best], bidder = bidder, owners[best]
    return owners
