"""python -m benchmarks.extent [--runs N] [--seed N] [--tune TRIALS]"""

import argparse
import time
from functools import partial

import numpy as np

from benchmarks.extent.filters import FILTERS, TUNED, ours
from benchmarks.extent.scenes import SCENES, measure, scene, score

TUNING_SEEDS, FIRST_SEED = range(4), 1000
HIGHEST = {"bandwidth": 0.95, "missed": 0.5}
STEPS = {"birth": 5.0}  # as logarithms; the others' are 0.6


def tune(trials):
    """The same random search for each filter: a few settings change at a time."""
    scenes = [scene(name, seed) for name in SCENES for seed in TUNING_SEEDS]
    for name, new in FILTERS.items():
        rng, best = np.random.default_rng(trials), TUNED[name]
        least = score(partial(new, **best), scenes).mean()
        for _ in range(trials):
            tried = dict(best)
            for key in rng.choice(list(best), 3, replace=False).tolist():
                value = best[key] * np.exp(rng.normal(0, STEPS.get(key, 0.6)))
                tried[key] = float(f"{min(value, HIGHEST.get(key, np.inf)):.2g}")
            if (distance := score(partial(new, **tried), scenes).mean()) < least:
                best, least = tried, distance
        print(f"{name}: {least:.3f} with {best}", flush=True)


def print_accuracy(seeds):
    scenes = {name: [scene(name, seed) for seed in seeds] for name in SCENES}
    means = {}
    for name, new in FILTERS.items():
        began = time.process_time()
        found = {kind: score(partial(new, **TUNED[name]), some) for kind, some in scenes.items()}
        every = np.concatenate(list(found.values()))
        means[name] = every.mean()
        print(
            f"{name}: Jaccard distance {every.mean():.3f}",
            f"({', '.join(f'{kind} {each.mean():.3f}' for kind, each in found.items())});",
            f"{every[every < 1].mean():.3f} without the {(every == 1).mean():.1%} unmatched;",
            f"ours is {1 - means['Holdshort'] / every.mean():.0%} under;",
            f"{time.process_time() - began:.0f} s",
            flush=True,
        )


def scan_seconds(update, count):
    """The median CPU time of a scan of so many targets, 70 m apart."""
    rng, side, times = np.random.default_rng(0), int(np.ceil(np.sqrt(count))), []
    places = 70.0 * (np.array(np.divmod(np.arange(count), side)).T - side / 2)
    for t in range(20):
        truth = [(x + 3 * t, y, 0, 38, 35) for x, y in places]
        points = measure(truth, (0, -600), rng, 70 * side + 100)
        began = time.process_time()
        found = update(points, t)
        times.append(time.process_time() - began)
    return np.median(times[5:]), len(found)


def print_speed():
    for count in (10, 40, 160):
        seconds, found = scan_seconds(ours(**TUNED["Holdshort"]), count)
        print(f"{count} targets ({found} found): {1e3 * seconds:.1f} ms a scan", end="")
        for name in list(FILTERS)[1:] if count == 10 else ():
            peer, _ = scan_seconds(FILTERS[name](**TUNED[name]), count)
            print(f"; {name} {1e3 * peer:.1f} ms, {peer / seconds:.1f}x", end="")
        print()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="of each kind of scene")
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    parser.add_argument("--tune", type=int, default=0, metavar="TRIALS")
    arguments = parser.parse_args()
    if arguments.tune:
        tune(arguments.tune)
    else:
        print_accuracy(range(arguments.seed, arguments.seed + arguments.runs))
        print_speed()


if __name__ == "__main__":
    main()
