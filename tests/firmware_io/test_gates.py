import csv
import itertools
import subprocess
from collections import defaultdict

import pytest

from firmware_io.circuit.export import verilog
from firmware_io.circuit.gates import half_adder_chain
from tests.support import small_site


@pytest.mark.parametrize("count", range(1, 13))
def test_the_output_is_true_for_two_or_more_lines(count):
    netlist = half_adder_chain([f"I{number}" for number in range(count)])
    for levels in itertools.product((False, True), repeat=count):
        assert netlist.output(levels) == (sum(levels) >= 2)


@pytest.mark.parametrize("count", [1, 2, 3, 12])
def test_icarus_agrees_on_every_input(program, tmp_path, count):
    ports = ", ".join(f"lines[{number}]" for number in range(count))
    bench = f"""
        module bench;
          reg [{count - 1}:0] lines; wire alarm; integer n;
          chain circuit ({ports}, alarm);
          initial for (n = 0; n < {2**count}; n = n + 1) begin
            lines = n; #1 $write("%b", alarm);
          end
        endmodule"""
    netlist = half_adder_chain([f"I{number}" for number in range(count)])
    (tmp_path / "bench.v").write_text(verilog("chain", netlist) + bench)
    subprocess.run([program("iverilog"), "-o", "bench", "bench.v"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([program("vvp"), "bench"], cwd=tmp_path, text=True)
    assert printed == "".join(str(int(n.bit_count() >= 2)) for n in range(2**count))


def test_chips_wired_by_the_table_make_the_circuit(holdshort, tmp_path):
    site = tmp_path / "site.yaml"
    site.write_text(small_site("ABC").model_dump_json())
    outcome = holdshort(
        "circuit", site, "--wiring", tmp_path / "w.csv", "--verilog", tmp_path / "c.v"
    )
    assert outcome.status == 0
    assert "module runway_09_27 (input I0, input I1, input I1b," in (tmp_path / "c.v").read_text()
    rows = list(csv.DictReader((tmp_path / "w.csv").read_text().splitlines()))
    chips = defaultdict(dict)
    for row in rows:
        chips[row["chip"]][int(row["pin"])] = row["net"]
    output = next(row["net"] for row in rows if row["note"] == "output")
    logic = {"86": lambda a, b: a != b, "08": lambda a, b: a and b, "32": lambda a, b: a or b}
    lines = ["I0", "I1", "I1b", "I2", "I2b", "I3", "I3b"]
    for levels in itertools.product((False, True), repeat=len(lines)):
        nets = defaultdict(bool, zip(lines, levels, strict=True))
        for _, (chip, pins) in itertools.product(range(8), chips.items()):
            for a, b, y in ((1, 2, 3), (4, 5, 6), (9, 10, 8), (12, 13, 11)):
                nets[pins.get(y)] = logic[chip[-2:]](nets[pins[a]], nets[pins[b]])
        assert nets[output] == (sum(levels) >= 2)
