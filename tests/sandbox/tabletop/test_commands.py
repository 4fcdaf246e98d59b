import subprocess

import cv2
import numpy as np
import pytest

from holdshort.cli import main
from sandbox.fleet import FLEET
from sandbox.tabletop.filming import Conditions, Film
from sandbox.tabletop.props import model


def test_a_video_of_a_crossing_under_a_landing_clearance(holdshort, mat, pages, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "table.avi"
    film, dart = Film(mat, pages, Conditions(), rng), model(FLEET["airliner"], 0.5, "cut-out", rng)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 5, (1280, 720))
    for north in np.arange(130, 60, -2):
        writer.write(film.picture([dart.placed(mat.millimetres((700, north)), (0, 1))]))
    writer.release()
    options = "--source", path, "--say", "1 land 09 BAW12", "--tracks", "--headless", "--json"
    outcome = holdshort("sandbox", "table", *options, stdin=subprocess.DEVNULL)
    assert outcome.status == 0, outcome.err
    states = [r["state"] for r in outcome.records if r.get("camera") == "c2"]
    assert states == ["clear", "occupied"]
    assert "circuit" in [r["kind"] for r in outcome.records if r.get("stage") == "alarm"]
    last = [record for record in outcome.records if "knots" in record][-1]
    assert (last["x"], last["knots"]) == pytest.approx((700, 19.4), abs=5)


def test_the_mat_is_written(tmp_path, capsys):
    words = ["-o", str(tmp_path / "mat.pdf"), "--scale", "1:4,000", "--paper", "Letter", "--json"]
    assert main(["calibrate", "mat", *words]) == 0
    assert '"pages": 2' in capsys.readouterr().out
    assert (tmp_path / "mat.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("calibrate mat --scale 2:1", "--scale 2:1"),
        ("calibrate mat -o site.yaml", "name a .pdf"),
        ("sandbox table --source missing.mp4", "missing.mp4"),
        ("sandbox table --virtual nothing", "no such file or scenario"),
        ("sandbox table --virtual departure --say fly", "--say fly"),
    ],
)
def test_bad_input_is_named(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
