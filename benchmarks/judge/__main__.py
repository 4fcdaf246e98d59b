"""python -m benchmarks.judge"""

from benchmarks.judge.load import print_load
from benchmarks.judge.week import print_week

if __name__ == "__main__":
    print_week()
    print_load()
