"""python -m benchmarks.association [--data DIR]"""

import argparse
from pathlib import Path

from benchmarks.association.barcelona import DAY, NIGHT, TUNING_ENDS
from benchmarks.association.identity import follow, summary
from benchmarks.association.speed import print_speed


def main() -> None:
    """Identity, then speed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    data = parser.parse_args().data
    night = follow(data, NIGHT)
    earlier = {second.address for second in night if second.t < TUNING_ENDS}
    print("2016, tuning:", summary([second for second in night if second.address in earlier]))
    print("2016, test:", summary([second for second in night if second.address not in earlier]))
    print("2020, radar alone:", summary(follow(data, DAY)))
    print_speed(data)


if __name__ == "__main__":
    main()
