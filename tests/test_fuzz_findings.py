from pathlib import Path

import pytest

from fuzz.seeds import seeds
from fuzz.targets import TARGETS

FINDINGS = sorted((Path(__file__).parents[1] / "fuzz/findings").glob("*/*"))


@pytest.mark.parametrize("path", FINDINGS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_what_once_broke_a_parser_is_read_or_refused(path):
    TARGETS[path.parent.name](path.read_bytes())


@pytest.mark.parametrize("name", TARGETS)
def test_every_seed_is_sound(name):
    for seed in seeds()[name]:
        TARGETS[name].__wrapped__(seed)
