"""What is run. A word `KIND-SIZE.SUFFIX` is a file that `inputs.KIND` writes."""

from typing import NamedTuple


class Job(NamedTuple):
    """`{0}` is the size: small, usual, and ten times that. Later jobs read earlier ones' files."""

    line: str
    unit: str = ""
    small: int = 0
    usual: int = 0
    is_quick: bool = True


def sizes(job: Job, most: int) -> list[int]:
    """The first `most` of its sizes."""
    if most == 1 and not job.is_quick:
        return []
    return [job.small, job.usual, 10 * job.usual][: most if job.usual else 1]


ZONE = "900,400;1900,400;1900,1000;900,1000"
JOBS = [
    Job("--help"),
    Job("init"),
    Job("site import XMPL --osm osm-{0}.json -o airport{0}.yaml", "taxiways", 2, 30),
    Job("site check airport{0}.yaml", "taxiways", 2, 30),
    Job("site check site-{0}.yaml", "cameras", 1, 25, is_quick=False),
    Job("enroll site-{0}.yaml -o keys{0}", "cameras", 1, 25),
    Job("track tracks-{0}.csv -o out.csv", "rows", 100, 50_000),
    Job("track sheet-{0}.csv -o out.csv", "untidy rows", 100, 50_000, is_quick=False),
    Job("fuse sensors-{0}.csv -o out.csv", "rows", 100, 20_000),
    Job("fit curves-{0}.csv", "points", 100, 5000),
    Job("outline returns-{0}.csv -o out.csv", "scans of 10 targets", 3, 60),
    Job("calibrate points marks-{0}.csv --size 1920x1080 -o pose.yaml", "marks", 8, 30),
    Job("calibrate locate pose.yaml 900,700"),
    Job("calibrate apply pose.yaml --site site-2.yaml --camera c0"),
    Job("calibrate board -o board.png"),
    Job("calibrate lens boards-{0}.avi -o lens.json", "frames", 15, 30, is_quick=False),
    Job("calibrate mat -o mat.pdf"),
    Job("replay site-1.yaml adsb-{0}.csv", "seconds of 10 aircraft", 10, 600),
    Job("site learn site-1.yaml adsb-{0}.csv", "seconds of 10 aircraft", 60, 600),
    Job("detect video-{0}.mp4", "1080p frames", 1, 25),
    Job(f"watch video-{{0}}.mp4 --zone {ZONE}", "1080p frames", 1, 25),
    Job("sandbox list"),
    Job("sandbox run --generate {0}", "scenarios", 1, 3),
    Job("sandbox render pictures{0} --count {0}", "pictures", 1, 5),
    Job("evaluate pictures{0}/labels.json", "pictures", 1, 5),
    Job("sandbox table --virtual departure --headless --duration {0}", "seconds", 1, 2, False),
    Job("demo --headless --duration {0} --record recording{0}", "seconds", 1, 4),
    Job("replay recording{0}", "seconds", 1, 4),
    Job("report recording{0} -o page.html", "seconds", 1, 4),
    Job("edge site-1.yaml --camera c0 --duration 0"),
    Job("circuit site-{0}.yaml --duration 0", "cameras", 1, 25),
    Job("central site-{0}.yaml --duration 0", "cameras", 1, 25),
    Job("router routed-1.yaml --duration 0"),
    Job("tower loop:// --duration 0"),
    Job("doctor site-1.yaml"),
    Job("users add site-1.yaml anna"),
    Job("users token site-1.yaml robot", is_quick=False),
    Job("users change site-1.yaml anna --role controller", is_quick=False),
    Job("users list site-1.yaml"),
    Job("users remove site-1.yaml anna", is_quick=False),
]
