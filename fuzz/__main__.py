"""Fuzzes a target with atheris, and saves an input for each distinct failure in fuzz/findings.

The tests replay that folder. Exits 1 if anything was found.
"""

import argparse
import logging
import os
import sys
import tempfile
import time
import traceback
import warnings
import zlib
from pathlib import Path

import atheris

CHECKOUT = Path(__file__).parents[1]
OURS = ["airfield", "firmware_io", "sandbox"]
# numba cannot compile instrumented code.
COMPILED = ["firmware_io.feeds.asterix_walk", "sandbox.rendering.raster"]


def main() -> None:
    """Fuzz for the CPU time that is asked for."""
    # Compiled loops must raise where they would read past an array; cached ones would not.
    cache = Path(tempfile.gettempdir(), f"holdshort-fuzz-{os.getuid()}")
    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(cache))
    with atheris.instrument_imports(include=OURS, exclude=COMPILED):
        from fuzz.seeds import seeds
        from fuzz.targets import TARGETS
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    logging.disable()
    warnings.simplefilter("ignore")
    corpus, findings = cache / options.target, CHECKOUT / "fuzz/findings" / options.target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()[options.target]):
        (corpus / f"seed-{number}").write_bytes(seed)
    failures: set[tuple[object, ...]] = set()
    deadline, runs = time.process_time() + options.seconds, 0

    def run(data: bytes) -> None:
        nonlocal runs
        runs += 1
        try:
            TARGETS[options.target](data)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in a Rust library is no Exception
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "site-packages" not in frame.filename]
            last = [frame for frame in ours if frame.filename.startswith(str(CHECKOUT))][-1]
            if (failure := (type(error), last.filename, last.lineno)) not in failures:
                failures.add(failure)
                findings.mkdir(parents=True, exist_ok=True)
                path = findings / f"{last.name.strip('_<>')}-{zlib.crc32(data):08x}"
                path.write_bytes(data)
                print(f"{path}: {last.filename}:{last.lineno}: {error!r:.200}")
        if time.process_time() > deadline:
            print(f"{options.target}: {runs:,} inputs, {len(failures)} failures", flush=True)
            os._exit(bool(failures))

    limits = ["-max_len=4096", "-timeout=60", "-rss_limit_mb=4096", f"-artifact_prefix={cache}/"]
    atheris.Setup([sys.argv[0], str(corpus), *limits, "-verbosity=0"], run)
    atheris.Fuzz()


main()
