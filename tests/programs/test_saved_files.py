"""What spreadsheets write into files, and what names in them may do to the output."""

import csv
import json
import math
import subprocess

import numpy as np
import pytest
from program import Program

PATTERN = "pattern pair.csv --wavelength 1 --no-figures"


@pytest.fixture
def cpu(tmp_path):
    program = Program(tmp_path, "cpu")
    program.put("pair.csv", "x,y\n0,0\n0.5,0\n")
    return program


@pytest.mark.parametrize(
    "arguments",
    [
        "pattern t.csv --wavelength 1",
        "lstsq t.csv --response 2 --columns 1",
        "fourier-sum t.csv none pair.csv --columns 1,2",
        f"{PATTERN} --directions t.csv",
    ],
)
def test_a_cell_with_a_line_break_is_refused(cpu, arguments):
    cpu.put("t.csv", 'x,y,note\n0,0,"moved from\n7,7,old"\n0.5,0,c\n1,0,d\n')
    assert "t.csv:2: a quote is not closed" in cpu.refusal(arguments)


@pytest.mark.parametrize(
    "arguments", ["pattern t.csv --wavelength 1", "lstsq t.csv --response y --columns x"]
)
def test_a_label_that_reads_as_a_comment_is_named(cpu, arguments):
    cpu.put("t.csv", "name,x,y\n#1,0,0\nA2,0.5,0\nA3,1,1\nA4,2,0\n")
    assert 't.csv:2: "#1,0,0" is skipped as a comment' in cpu.run(arguments).stderr


def test_a_quoted_line_declares_the_separator(cpu):
    cpu.put("t.csv", '"sep=;"\r\n1,5\r\n2,5\r\n')
    assert cpu.run("transpose t.csv").stdout.split() == ["1.5", "2.5"]


@pytest.mark.parametrize("heading", ["theta,phi\nrad,deg", "theta phi\n(rad) (deg)"])
def test_directions_take_a_row_of_units(cpu, heading):
    cpu.put("d.csv", f"{heading}\n{'1,2' if ',' in heading else '1 2'}\n")
    row = cpu.run(f"{PATTERN} --directions d.csv").stdout.splitlines()[-1].split(",")
    assert [float(cell) for cell in row[:2]] == pytest.approx([math.degrees(1), 2])
    cpu.put("d.csv", "theta,phi\nmrad,mrad\n1,2\n")
    assert "is not deg or rad" in cpu.refusal(f"{PATTERN} --directions d.csv")


@pytest.mark.parametrize("name", ["a,=1+1,b.csv", 'a";@b\\,-c.csv'])
def test_a_name_becomes_no_formula(cpu, name):
    (cpu.folder / "pair.csv").rename(cpu.folder / name)
    lines = cpu.run(f"pattern {name} --wavelength 1 --cut 0").stdout.splitlines()
    (line,) = (line for line in lines if line.startswith("# layout: "))
    assert json.loads(line.partition(": ")[2]) == name
    for separator in ",;":
        assert not any(cell[0] in "=+-@" for cell in next(csv.reader([line], delimiter=separator)))


def test_a_name_sends_no_codes_to_the_terminal(cpu):
    assert cpu.refusal("gram a\x1b[2Jb").startswith("diatile: a\\x1b[2Jb: ")


def test_weights_in_a_layout_are_remarked_on(cpu):
    cpu.put("w.csv", "x,y,re,im\n0,0,1,0\n0.5,0,0,1\n")
    assert (
        "its weights are used only if" in cpu.report("pattern w.csv --wavelength 1")["remarks"][0]
    )


def test_empty_arrays_of_absurd_sizes_are_refused(cpu):
    np.save(cpu.folder / "tall.npy", np.empty((10**13, 0)))
    np.save(cpu.folder / "wide.npy", np.empty((0, 10**13)))
    for arguments in ("lll tall.npy", "gso tall.npy", "lstsq wide.npy --response 1"):
        assert "memory" in cpu.refusal(arguments, 3)


def test_a_report_that_cannot_be_printed_says_that_files_were_saved(cpu):
    with open("/dev/full", "w") as full:
        command = cpu.command("transpose pair.csv -o t.csv")
        done = subprocess.run(command, cwd=cpu.folder, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, b"files were saved" in done.stderr) == (3, True)
    assert (cpu.folder / "t.csv").exists()
