"""Runs the program as several ranks of Open MPI, all on this machine."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from program import ROOT

# Root may run it, ranks may outnumber the cores, and nothing leaves the machine.
LOCAL = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none"]
HANG_SECONDS = 120


@functools.cache
def mpi_problem():
    if not (ROOT / "build/bin/diatile-mpi.so").exists():
        return "diatile was built without MPI"
    version = shutil.which("mpirun") and subprocess.getoutput("mpirun --version")
    return None if version and "open-mpi" in version else "Open MPI's mpirun is not on PATH"


def require_mpi():
    if mpi_problem():
        is_required = "mpi" in os.environ.get("DIATILE_REQUIRE_LIBRARIES", "").split(",")
        (pytest.fail if is_required else pytest.skip)(mpi_problem())


def errors_in(text):
    """The program's own messages, without those of mpirun."""
    return [line for line in text.splitlines() if line.startswith("diatile: ")]


class Ranks:
    """A Program under mpirun. `ranks` is a count, or a list of each rank's working folder."""

    def __init__(self, program):
        require_mpi()
        self.program = program

    @contextlib.contextmanager
    def launch(self, ranks, command):
        folders = [self.program.folder] * ranks if isinstance(ranks, int) else ranks
        words = [word for each in folders for word in (":", "-n", "1", "-wdir", each, *command)]
        with subprocess.Popen(
            [*MPIRUN, *words[1:]],
            env={**os.environ, **LOCAL},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    def run_command(self, ranks, command, status=0):
        with self.launch(ranks, command) as process:
            output, errors = process.communicate(timeout=HANG_SECONDS)
        assert process.returncode == status, output + errors
        return subprocess.CompletedProcess(command, status, output, errors)

    def run(self, ranks, arguments, status=0):
        return self.run_command(ranks, self.program.command(arguments), status)

    def report(self, ranks, arguments):
        return json.loads(self.run(ranks, f"{arguments} --json").stdout)

    def refusal(self, ranks, arguments, status=2):
        """The one message of a job that must print nothing else, and leave no file."""
        before = self.files()
        done = self.run(ranks, arguments, status)
        assert (done.stdout, self.files()) == ("", before)
        (message,) = errors_in(done.stderr)
        return message

    def signal_midway(self, ranks, arguments, rank, number, wait):
        """Signals a rank, or mpirun for None, once `wait(mpirun, pids)` returns. `pids(rank)` gives
        that rank's process id, or None before it starts. The job must fail, and leave no file."""
        before = self.files()
        with tempfile.TemporaryDirectory() as notes:

            def pids(rank):
                note = Path(notes, str(rank))
                return int(note.readlink().name) if note.is_symlink() else None

            script = f'ln -s $$ "{notes}/$OMPI_COMM_WORLD_RANK" && exec "$@"'
            command = ["sh", "-c", script, "sh", *self.program.command(arguments)]
            with self.launch(ranks, command) as process:
                wait(process, pids)
                os.kill(process.pid if rank is None else pids(rank), number)
                process.communicate(timeout=HANG_SECONDS)
        assert process.returncode != 0
        assert self.files() == before

    def files(self):
        return sorted(self.program.folder.rglob("*"))
