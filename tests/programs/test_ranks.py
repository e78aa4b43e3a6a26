"""Several ranks give what one process does, and end together."""

import json
import os
import random
import shutil
import signal
import subprocess

import numpy as np
import pytest
from mpirun import Ranks, errors_in
from program import ROOT, Program, as_fplll

SWEEP = "pattern grid.csv --wavelength 0.6:1.2:7 --steer 0:50:5,20 --threads 1"
TRIALS = "pattern grid.csv --wavelength 1 --phase-error 5 --failures 3% --threads 1"


@pytest.fixture
def ranks(diatile):
    diatile.run("layout grid 7x6 -o grid.csv")
    return Ranks(diatile)


@pytest.fixture
def cpu(tmp_path):
    """For what does not depend on the device."""
    program = Program(tmp_path, "cpu")
    program.run("layout grid 7x6 -o grid.csv")
    return program


def save_bases(program, shape):
    np.save(program.folder / "b.npy", np.random.default_rng(1).integers(-(2**30), 2**30, shape))


def assert_same(ranks, count, arguments, *files):
    """The reports and the files are those of one process."""
    alone = ranks.program.report(arguments)
    paths = [ranks.program.folder / name for name in files]
    wanted = [path.read_bytes() for path in paths]
    for path in paths:
        path.unlink()
    shared = ranks.report(count, arguments)
    assert shared.pop("ranks", None) == (count if count > 1 else None)
    for report in (alone, shared):
        for key in ("seconds", "method"):
            report.pop(key, None)
    assert shared == alone
    assert [path.read_bytes() for path in paths] == wanted


@pytest.mark.parametrize("count", [1, 2, 3])
def test_sweep(ranks, count):
    assert_same(ranks, count, f"{SWEEP} -o table.csv", "table.csv")


@pytest.mark.parametrize("count", [1, 2, 3])
def test_trials(ranks, count):
    arguments = f"{TRIALS} --trials 101 --trials-output t.csv --uv 9 -o uv.csv"
    assert_same(ranks, count, arguments, "t.csv", "uv.csv")


@pytest.mark.parametrize("count", [1, 2, 3])
def test_batch(ranks, count):
    save_bases(ranks.program, (7, 143, 5, 6))
    assert_same(ranks, count, "lll b.npy -o r.npy --transform u.npy --threads 1", "r.npy", "u.npy")


def test_bases_of_many_shapes_and_lengths(ranks):
    draw = random.Random(1).getrandbits
    sizes = [(2 + k % 3, 10 + k * 37 % 200) for k in range(41)]
    bases = [[[draw(bits) for _ in range(n)] for _ in range(n)] for n, bits in sizes]
    ranks.program.put("b.txt", "".join(map(as_fplll, bases)))
    assert_same(ranks, 3, "lll b.txt -of bu -o r.txt --threads 1", "r.txt")


@pytest.mark.parametrize(
    "arguments",
    ["pattern grid.csv --wavelength 1,2", f"{TRIALS} --trials 1", "lll b.npy"],
    ids=["sweep", "trials", "batch"],
)
def test_more_ranks_than_work_print_once(ranks, arguments):
    save_bases(ranks.program, (2, 3, 3))
    alone, shared = ranks.program.run(arguments), ranks.run(3, arguments)
    lines = (shared.stdout + shared.stderr).splitlines()
    assert lines[:-1] == (alone.stdout + alone.stderr).splitlines()[:-1]
    assert lines[-1].endswith(", shared by 3 ranks")


def test_the_answer_no_keeps_its_status(cpu):
    save_bases(cpu, (23, 4, 4))
    arguments = "lll b.npy --check --json"
    alone, shared = cpu.run(arguments, 1), Ranks(cpu).run(3, arguments, 1)
    assert errors_in(shared.stderr) == errors_in(alone.stderr)
    assert json.loads(shared.stdout)["faults"] == json.loads(alone.stdout)["faults"]


def test_unbound_ranks_divide_the_cores(cpu, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    report = Ranks(cpu).report(2, "pattern grid.csv --wavelength 1,2")
    assert report["threads"] == max(len(os.sched_getaffinity(0)) // 2, 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("transpose grid.csv -o t.csv", "transpose cannot be split over 2 ranks"),
        ("pattern grid.csv --wavelength 1 -o p.npz", "no sweep and no trials cannot be split"),
        ("lll b.npy -o r.npy", "a single basis cannot be split"),
        ("lll -o r.npy", "standard input: several ranks cannot share a stream"),
        ("pattern /dev/stdin --wavelength 1,2", "several ranks cannot share a stream"),
        ("lll --bogus", "diatile: lll: there is no option --bogus"),
        (f"{SWEEP} -o absent/table.csv", "there is no folder absent"),
    ],
)
def test_refusals(cpu, arguments, cause):
    save_bases(cpu, (3, 3))
    assert cause in Ranks(cpu).refusal(2, arguments)


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_is_printed_once(cpu, option):
    assert Ranks(cpu).run(2, option).stdout == cpu.run(option).stdout


@pytest.mark.parametrize(("failing", "start"), [(0, "diatile: "), (2, "diatile: rank 2: ")])
def test_a_file_that_one_rank_lacks(cpu, failing, start):
    folders = [cpu.folder] * 3
    folders[failing] = cpu.folder / "empty"
    folders[failing].mkdir()
    message = Ranks(cpu).refusal(folders, f"{SWEEP} -o table.csv")
    assert message.startswith(f"{start}grid.csv: cannot be opened")


@pytest.mark.parametrize(
    "arguments", ["gram x.npy", "lll x.npy", "pattern grid.csv --wavelength 1,2"]
)
def test_files_that_differ_between_ranks(cpu, arguments):
    other = cpu.folder / "other"
    other.mkdir()
    cpu.run("layout grid 6x7 -o other/grid.csv")
    for folder, value in ((cpu.folder, 1), (other, 2)):
        np.save(folder / "x.npy", np.full((4, 2, 2), value))
    message = Ranks(cpu).refusal([cpu.folder, other], arguments)
    assert message.startswith("diatile: rank 1: ")
    assert "not the same as the one that rank 0 sees" in message


def test_only_rank_0_needs_the_folder_of_the_output(cpu):
    other = cpu.folder / "other"
    other.mkdir()
    shutil.copy(cpu.folder / "grid.csv", other)
    Ranks(cpu).run([cpu.folder, other], f"{SWEEP} -o other/table.csv")
    assert sorted(path.name for path in other.iterdir()) == ["grid.csv", "table.csv"]


def test_an_error_in_the_work_of_one_rank(cpu):
    grams = np.tile(np.eye(3, dtype=np.int64), (9, 1, 1))
    grams[1, 0, 2] = 1  # The second item is always that of rank 1.
    np.save(cpu.folder / "g.npy", grams)
    arguments = "lll g.npy --gram -o r.npy"
    wanted = cpu.refusal(arguments).strip().replace("diatile: ", "diatile: rank 1: ")
    assert Ranks(cpu).refusal(3, arguments) == wanted


@pytest.mark.parametrize(
    ("rank", "number"), [(0, signal.SIGKILL), (1, signal.SIGKILL), (None, signal.SIGINT)]
)
def test_a_job_that_is_killed_leaves_nothing(cpu, rank, number):
    def wait(mpirun, _):
        assert any("% done" in line for line in mpirun.stderr)

    ranks = Ranks(cpu)
    save_bases(cpu, (300, 130, 130))
    ranks.signal_midway(2, "lll b.npy -v -o r.npy --threads 1 --depth 4", rank, number, wait)


def test_ranks_with_different_arguments(cpu):
    script = '"$0" pattern grid.csv --wavelength 1,2 -o "$OMPI_COMM_WORLD_RANK.csv"'
    ranks, command = Ranks(cpu), ["sh", "-c", script, ROOT / "build/bin/diatile"]
    (message,) = errors_in(ranks.run_command(2, command, 2).stderr)
    assert "different arguments" in message
    ranks.run_command(2, ["env", "DIATILE_ALONE=1", *command])
    assert [path.name for path in ranks.files()] == ["0.csv", "1.csv", "grid.csv"]


@pytest.mark.parametrize(
    ("variables", "status", "speaks"),
    [
        ({"OMPI_COMM_WORLD_RANK": "0", "OMPI_COMM_WORLD_SIZE": "2"}, 2, True),
        ({"PMI_RANK": "0", "PMI_SIZE": "2"}, 2, True),
        ({"PMIX_RANK": "0"}, 2, True),
        ({"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"}, 2, True),
        ({"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}, 0, False),
        ({"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1", "PMIX_RANK": "0"}, 0, True),
        ({"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, 0, True),  # A script under sbatch.
    ],
)
def test_launchers_without_the_plugin(cpu, variables, status, speaks):
    program = shutil.copy(ROOT / "build/bin/diatile", cpu.folder)
    done = subprocess.run(
        [program, *SWEEP.split(), "-o", "table.csv"],
        cwd=cpu.folder,
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )
    os.remove(program)
    assert (done.returncode, bool(done.stdout + done.stderr)) == (status, speaks)
    assert ("built without MPI" in done.stderr) == (status == 2)
    assert (cpu.folder / "table.csv").exists() == (status == 0 and speaks)


def test_the_program_does_not_link_mpi():
    assert "libmpi" not in subprocess.check_output(["ldd", ROOT / "build/bin/diatile"], text=True)


@pytest.mark.parametrize("count", [1, 3])
def test_the_header_and_the_dealing(cpu, count):
    done = Ranks(cpu).run_command(count, [ROOT / "build/bin/mpi-team-tests"])
    assert done.stdout.count("[  PASSED  ]") == count


def test_the_example(cpu):
    command = [ROOT / "build/bin/mpi-example-sweep"]
    alone, shared = (Ranks(cpu).run_command(count, command).stdout for count in (1, 2))
    assert shared == alone
    assert alone.count("dBi") == 5
