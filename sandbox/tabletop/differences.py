"""Where a flat picture differs from the print, whatever the printer and the light.

Pictures are compared as logarithms, in which light and shade are a sum. Nothing is learned of the
bare table, so a model is found whether it was there from the start or stands for an hour.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from calibration.mat.flat_view import FlatView, Picture, Seam, Window, marker_windows, resampled
from calibration.mat.layout import Mat

# A level is 2% of brightness.
LEVELS = 50.0
LOGARITHM = (LEVELS * np.log1p(np.arange(256) / 2)).round().astype(np.uint8)
# The level at which the print's grass is drawn, and the level of light that shows it so.
GRASS, FULL_LIGHT = 170, 170
DIFFERENT, NOISIEST, SPREADS = 8, 16, 5.0
PAPER_EDGE_SHADOW, PAPER_EDGE_GLINT = 10, 5
# Light is the median over LIGHT_CELLS² cells of CELL millimetres: far more than a model.
CELL, LIGHT_CELLS = 5, 11
OTHER_COLOUR, STEEP, DARKEST_SHADE = 7, 7, 55
# Grass brighter than this leaves a white model no room to stand out.
GLARE = int(LOGARITHM[215])
FAINTEST_PAVEMENT = 7
INK_SAMPLES, INK_DRIFT = 400, 2.5

Mask = NDArray[np.uint8]


@dataclass(frozen=True)
class Differences:
    """Masks are 255 or 0. `trouble` says why the whole picture is no evidence."""

    picture: Picture
    changed: Mask
    veiled: Mask  # under glare, deep shade or something wide
    doubtful: Mask  # at the edge of a shadow, where a scrap of it can look like a model
    printed: Picture
    light: Picture
    trouble: str = ""

    def ground(self, window: Window) -> NDArray[np.float32]:
        """What the bare mat would look like there, in BGR."""
        level = self.printed[window].astype(np.float32) + self.light[window] - FULL_LIGHT
        return np.asarray(2 * np.expm1(level / LEVELS))


class Comparison:
    """`shares` is how much of each millimetre is grass, pavement and white."""

    def __init__(self, mat: Mat, shares: Picture) -> None:
        self._shares = np.asarray(cv2.GaussianBlur(shares / np.float32(255), (0, 0), 0.7))
        self._unmarked = np.full(shares.shape[:2], 255, np.uint8)
        for page in mat.pages:
            for window in marker_windows(page):
                self._unmarked[window] = 0
        grass, pavement = (
            cv2.erode(share, np.ones((5, 5))) > 245 for share in cv2.split(shares)[:2]
        )
        white = cv2.erode(shares[..., 2], np.ones((3, 3))) > 245
        nearest = distance_transform_edt(~grass, return_distances=False, return_indices=True)
        # Each ink is weighed against the nearest grass, which has the same light.
        self._samples = []
        for ink in (pavement & (self._unmarked > 0), white):
            spots = np.argwhere(ink)
            spots = spots[np.random.default_rng(0).permutation(len(spots))[:INK_SAMPLES]]
            self._samples.append((tuple(spots.T), tuple(nearest[:, spots[:, 0], spots[:, 1]])))
        self._inks = np.array([[-20.0] * 3, [20.0] * 3])
        self._seams: list[Seam] = []
        self._expect()

    def of(self, flat: Picture, view: FlatView) -> Differences:
        """Compare the picture that `view` has just laid flat."""
        levels = np.asarray(cv2.LUT(flat, LOGARITHM))
        inks = self._measured_inks(levels, view.lost)
        trouble = ""
        if np.abs(inks[0]).max() < FAINTEST_PAVEMENT:
            trouble = "the runway does not stand out: it is covered, or the print is too faint"
        elif view.seams is not self._seams or np.abs(inks - self._inks).max() > INK_DRIFT:
            self._inks, self._seams = inks, view.seams
            self._expect()
        size = flat.shape[1::-1]
        cells = size[0] // CELL, size[1] // CELL
        lit = cv2.addWeighted(levels, 1, self._printed, -1, FULL_LIGHT)
        spots = np.asarray(cv2.resize(lit, cells, interpolation=cv2.INTER_NEAREST))
        is_seen = cv2.resize(view.lost, cells, interpolation=cv2.INTER_NEAREST) == 0
        usual = np.median(spots[is_seen][::3], 0) if is_seen.any() else np.zeros(3)
        spots[~is_seen] = usual
        coarse = np.asarray(cv2.medianBlur(spots, LIGHT_CELLS))
        strays = cv2.absdiff(spots, coarse)[is_seen][::3]
        # The median of whole numbers is too coarse, so the least two thirds are averaged.
        spread = (
            2.2
            * np.sort(strays, 0)[: 2 * len(strays) // 3 + 1].sum(0).max()
            / max(len(strays) * 2 / 3, 1)
        )
        threshold = max(DIFFERENT, SPREADS * spread)
        if threshold > NOISIEST:
            trouble = trouble or "the picture is too dark or too noisy to show a model"
        light = np.asarray(cv2.resize(coarse, size))
        evened = cv2.addWeighted(levels, 1, light, -1, FULL_LIGHT)
        excess = cv2.max(cv2.subtract(evened, self._most), cv2.subtract(self._least, evened))
        same = cv2.inRange(excess, np.zeros(3), np.full(3, threshold, float))
        veiled, doubtful = (
            np.asarray(cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_NEAREST))
            for mask in _judged_light(coarse, usual)
        )
        changed = np.asarray(cv2.subtract(self._unmarked, same))
        return Differences(flat, changed, veiled, doubtful, self._printed, light, trouble)

    def _measured_inks(self, levels: Picture, lost: Mask) -> NDArray[np.float64]:
        """The levels of pavement and of white, above that of grass."""
        inks = self._inks.copy()
        for ink, (spots, grass) in zip(inks, self._samples, strict=True):
            is_seen = (lost[spots] | lost[grass]) == 0
            if is_seen.sum() >= 10:
                ink[:] = np.median((levels[spots].astype(np.int16) - levels[grass])[is_seen], 0)
        return inks

    def _expect(self) -> None:
        """The least and the most that bare mat can show, if it is misplaced by a millimetre."""
        inks, black = np.exp(np.vstack([np.zeros(3), self._inks]) / LEVELS), 0.25
        mixed = cv2.transform(self._shares, np.column_stack([(inks - black).T, [black] * 3]))
        self._printed = np.asarray(cv2.convertScaleAbs(cv2.log(mixed), alpha=LEVELS, beta=GRASS))
        least, most = self._printed.copy(), self._printed.copy()
        for window, sources in self._seams:
            other = resampled(self._printed, sources)
            least[window] = np.minimum(least[window], other) - PAPER_EDGE_SHADOW
            most[window] = np.maximum(most[window], other) + PAPER_EDGE_GLINT
        self._least, self._most = (
            cv2.erode(least, np.ones((3, 3))),
            cv2.dilate(most, np.ones((3, 3))),
        )


def _judged_light(light: Picture, usual: NDArray[np.float64]) -> tuple[NDArray[np.bool_], ...]:
    """The cells whose light cannot be mere light, and those where it changes sharply."""
    blue, green, red = cv2.split(light.astype(np.float32) - usual.astype(np.float32))
    brightness = (blue + green + red) / 3
    tint = np.maximum(np.maximum(blue, green), red) - np.minimum(np.minimum(blue, green), red)
    is_glare = light.min(2) > GLARE - GRASS + FULL_LIGHT
    veiled = (tint > 2 * OTHER_COLOUR) | (brightness < -DARKEST_SHADE) | is_glare
    steep = cv2.morphologyEx(brightness, cv2.MORPH_GRADIENT, np.ones((3, 3))) > STEEP
    return veiled, cv2.dilate(steep.view(np.uint8), np.ones((3, 3))) > 0
