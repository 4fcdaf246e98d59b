"""Times each command in a process of its own: small, usual and tenfold, with peak memory."""

import argparse
import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands.jobs import JOBS, sizes

HOLDSHORT = Path(sys.executable).with_name("holdshort")


def measure(words: list[str], folder: Path) -> str:
    """Wall seconds, CPU seconds and peak megabytes. Raises RuntimeError if the command fails."""
    environment = os.environ | {"XDG_STATE_HOME": str(folder)}
    with tempfile.TemporaryFile("w+") as log, (folder / "password").open() as password:
        began = time.monotonic()
        process = subprocess.Popen(
            [HOLDSHORT, *words], cwd=folder, env=environment, stdin=password, stdout=log, stderr=log
        )
        _, status, used = os.wait4(process.pid, 0)
        wall, process.returncode = time.monotonic() - began, status
        if status:
            log.seek(0)
            raise RuntimeError(log.read().strip().rpartition("\n")[2])
    return f"{wall:.2f} s ({used.ru_utime + used.ru_stime:.2f}), {used.ru_maxrss / 1024:.0f} MB"


def every_command(*group: str) -> Iterator[str]:
    """As the help lists them."""
    text = subprocess.run([HOLDSHORT, *group, "--help"], capture_output=True, text=True).stdout
    groups = {job.line.split()[0] for job in JOBS if re.match(r"\w+ [a-z]+( |$)", job.line)}
    for name in re.findall(r"(?m)^  (\S+)", text.partition("Commands:")[2]):
        yield from (
            every_command(name) if name in groups and not group else [" ".join([*group, name])]
        )


def main() -> None:
    """Print a table. Exits 1 if a command fails."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    parser.add_argument("--only", default="", help="run the jobs that match this pattern")
    parser.add_argument("--data", help=argparse.SUPPRESS)
    options = parser.parse_args()
    most, has_failed = 1 if options.quick else 3, False
    jobs = [job for job in JOBS if re.search(options.only, job.line) and sizes(job, most)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "password").write_text("correct horse battery staple\n")
        # In another process, since a child's peak memory starts from its parent's.
        lines = [job.line.format(size) for job in jobs for size in sizes(job, most)]
        maker = [sys.executable, "-m", "benchmarks.commands.inputs", scratch]
        subprocess.run([*maker, *" ".join(lines).split()], check=True, stdout=subprocess.DEVNULL)
        print("Wall seconds (CPU seconds), and the largest process's peak memory.\n")
        print("| Command | Sizes | Small | Usual | Tenfold |\n|---|---|---|---|---|")
        for job in jobs:
            cells = []
            for size in sizes(job, most):
                words = [word.replace(";", " ") for word in job.line.format(size).split()]
                try:
                    cells.append(measure(words, folder))
                except RuntimeError as error:
                    cells.append(f"FAILED: {error}")
                    has_failed = True
            name = (
                " ".join(itertools.takewhile(re.compile("[a-z]+").fullmatch, job.line.split()))
                or job.line
            )
            counts = ", ".join(f"{size:,}" for size in sizes(job, most) if size)
            print(f"| {name} | {counts} {job.unit} | {' | '.join(cells)} |", flush=True)
    if not (options.quick or options.only):
        left = [name for name in every_command() if not any(j.line.startswith(name) for j in JOBS)]
        print(f"\nNot timed here: {', '.join(left)}")
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
