import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    """Recordings, outboxes and logins stay out of the user's folders, and of other tests'."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="session", autouse=True)
def state_of_wider_fixtures(tmp_path_factory):
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real recordings and photographs in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def program():
    def find(name):
        give_up = pytest.fail if os.environ.get("HOLDSHORT_NEEDS_PROGRAMS") else pytest.skip
        return shutil.which(name) or give_up(f"needs the program {name} on PATH")

    return find


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(scope="session")
def holdshort():
    """Runs the real command in a process of its own."""

    def run(*words, **options):
        command = [sys.executable, "-m", "holdshort", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        return Outcome(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def detector():
    from models.detector.detector import Detector

    return Detector()
