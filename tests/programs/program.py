"""Runs the program on files of exact numbers, and reads its results as fractions."""

import json
import os
import pty
import signal
import subprocess
from fractions import Fraction
from pathlib import Path

import numpy as np
from rationals import assert_within, exact

ROOT = Path(__file__).resolve().parents[2]


class Program:
    """The built program, in a scratch folder and on one device."""

    def __init__(self, folder, device):
        self.folder, self.device = folder, device

    def put(self, name, rows):
        text = rows if isinstance(rows, str) else "".join(f"{row_text(row)}\n" for row in rows)
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return matrix_in((self.folder / name).read_text())

    def command(self, arguments):
        return [ROOT / "build/bin/diatile", *arguments.split(), "--device", self.device]

    def run(self, arguments, status=0, given=""):
        command = self.command(arguments)
        done = subprocess.run(command, cwd=self.folder, input=given, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    def start(self, arguments, **streams):
        def allow_interrupts():
            signal.signal(signal.SIGINT, signal.SIG_DFL)

        command = self.command(arguments)
        return subprocess.Popen(
            command, cwd=self.folder, preexec_fn=allow_interrupts, stdout=subprocess.PIPE, **streams
        )

    def interrupt_at(self, progress, arguments):
        """Sends Ctrl-C once a terminal shows that progress. It must die, and print nothing."""
        screen, terminal = pty.openpty()
        with self.start(arguments, stderr=terminal) as process:
            os.close(terminal)
            try:
                shown = b""
                while progress not in shown:
                    shown += os.read(screen, 4096)
            finally:
                process.send_signal(signal.SIGINT)
            assert process.stdout.read() == b""
        os.close(screen)
        assert process.returncode == -signal.SIGINT

    def matrix(self, arguments):
        return matrix_in(self.run(arguments).stdout)

    def report(self, arguments, given=""):
        return json.loads(self.run(f"{arguments} --json", given=given).stdout)

    def refusal(self, arguments, status=2):
        done = self.run(arguments, status)
        assert done.stdout == ""
        return done.stderr


def data_folder():
    return Path(os.environ.get("DIATILE_DATA", ROOT.parent / "shared/data")).resolve()


def row_text(row):
    return " ".join(map(str, row))


def as_fplll(rows):
    return "[" + "".join("[" + "".join(f"{x} " for x in row) + "]\n" for row in rows) + "]\n"


def matrix_in(text):
    lines = [line.replace(",", " ") for line in text.splitlines() if not line.startswith("#")]
    return [[Fraction(word) for word in line.split()] for line in lines]


def transposed(a):
    return exact(a).T.tolist()


def product(a, b):
    return (exact(a) @ exact(b)).tolist()


def assert_close(found, wanted, bits, floor=0):
    """Each entry is right to so many bits of itself, or of `floor` if that is larger."""
    assert_within(found, wanted, bits, np.maximum(abs(exact(wanted)), floor))
