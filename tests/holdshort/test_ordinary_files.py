import re
from pathlib import Path

import numpy as np
import pytest

from airfield.pose import Pose
from calibration.camera import PinholeCamera
from holdshort.cli import main

HANEDA = Path(__file__).parents[2] / "sandbox/scenarios/haneda-2024.yaml"
SITE = "runways:\n  - name: 09/27\n    ends: [[0, 0], [1800, 0]]\n    closed: false\n"
SITE += "lights:\n  - {id: T, kind: takeoff_hold, runway: 09}\n"


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def marks():
    pose = Pose(position=(0, 0), height=20, heading=0, tilt=12, field_of_view=60)
    pixels = np.random.default_rng(0).uniform((99, 400), (1800, 999), (9, 2)).round(1)
    ground = PinholeCamera(pose, 1920, 1080).locate(pixels).round(2)
    return table("u,v,x,y", np.hstack([pixels, ground]))


STAMPS = [f"2024-03-14 10:00:0{second}" for second in range(8)]
TABLES = {
    "fit {} --count 1": table("x,y", [(90.5 * n, 3 * n + n % 3 / 4) for n in range(20)]),
    "track {} -o out": table("t,id,x,y", [(t, "07", 8.25 * n, -3.5) for n, t in enumerate(STAMPS)]),
    "fuse {} -o out": table(
        "t,id,sensor,x,y", [(t, 7, "adsb", 8.25 * n, -3.5) for n, t in enumerate(STAMPS)]
    ),
    "calibrate points {} --size 1920x1080 -o out": marks(),
}


@pytest.fixture
def result(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, text, status=0):
        Path("given.txt").write_bytes(text.encode())
        Path("out").unlink(missing_ok=True)
        assert main([*line.format("given.txt").split(), "--json"]) == status
        printed = capsys.readouterr()
        return printed.err if status else [printed.out, *map(Path.read_text, tmp_path.glob("out"))]

    return run


@pytest.mark.parametrize("line", TABLES)
def test_a_spreadsheets_table_gives_the_clean_ones_result(result, line):
    european = TABLES[line].replace(",", ";").replace(".", ",").replace("2024-03-14", "14.03.2024")
    header, *rows = european.upper().splitlines()
    saved = "\r\n".join(["\ufeffSurvey of 14 March", "", header, rows[0], ";;", *rows[1:], "", ""])
    assert result(line, saved) == result(line, TABLES[line])


@pytest.mark.parametrize(
    ("cell", "cause"), [("12.5\u00b9", "not a number"), ('"1,200"', "decimal or between thousands")]
)
def test_a_doubtful_number_is_named_with_its_line(result, cell, cause):
    message = result("fit {}", f"x,y\n1,2\n{cell},3\n4,5\n", status=2)
    assert "given.txt:3: x is" in message
    assert cause in message


@pytest.mark.parametrize(
    ("line", "text"),
    [("site check {} -o map.svg", SITE), ("sandbox run {}", HANEDA.read_text())],
    ids=["site", "scenario"],
)
def test_a_typed_file_gives_the_clean_ones_result(result, line, text):
    typed = re.sub(r"(?m)^( *-? ?)(\w+):", lambda key: f"{key[1]}{key[2].title()}:", text)
    typed = typed.replace("09/27", "9 - 27").replace("runway: 09", "runway: 9.0")
    typed = "\ufeff" + typed.replace("false", "No").replace("\n", "\r\n\r\n")
    assert result(line, typed) == result(line, text)
