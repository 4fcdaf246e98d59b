"""Runs the tests of real faults, and prints how soon each was announced and mended. Needs root."""

import sys
from pathlib import Path

import pytest

TARGET = 2.0


class Stopwatch:
    def __init__(self):
        self.rows = {}

    def pytest_runtest_logreport(self, report):
        if report.when == "teardown" and report.user_properties:
            self.rows[report.head_line.removeprefix("test_")] = dict(report.user_properties)


def main():
    stopwatch = Stopwatch()
    status = pytest.main(["-q", str(Path(__file__).parents[1] / "tests" / "faults")], [stopwatch])
    print(f"{'Fault':62}{'Announced, s':>13}{'Well again, s':>15}")
    for name, seconds in stopwatch.rows.items():
        miss = f"  over {TARGET:g} s" * (seconds.get("announced", 0) > TARGET)
        print(f"{name:62}{seconds.get('announced', '-'):>13}{seconds['recovered']:>15}{miss}")
    sys.exit(status)


if __name__ == "__main__":
    main()
