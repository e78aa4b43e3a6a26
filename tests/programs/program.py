"""Runs the program on files of exact numbers, and does the same work in Python's fractions."""

import json
import os
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest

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

    def run(self, arguments, status=0, given=""):
        command = [ROOT / "build/bin/diatile", *arguments.split(), "--device", self.device]
        done = subprocess.run(command, cwd=self.folder, input=given, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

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


def devices():
    return ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


def require_gpu(folder):
    problem = Program(folder, "cpu").report("devices")["gpu_problem"]
    if problem:
        assert os.environ.get("DIATILE_REQUIRE_GPU") != "1", problem
        pytest.skip(problem)


def row_text(row):
    return " ".join(map(str, row))


def matrix_in(text):
    lines = [line.replace(",", " ") for line in text.splitlines() if not line.startswith("#")]
    return [[Fraction(word) for word in line.split()] for line in lines]


def transposed(a):
    return [list(column) for column in zip(*a, strict=True)]


def dot(x, y):
    return sum(p * q for p, q in zip(x, y, strict=True))


def product(a, b):
    return [[dot(row, column) for column in transposed(b)] for row in a]


def solved(k, b):
    """For a definite k and a vector b."""
    rows = [[*map(Fraction, row), Fraction(last)] for row, last in zip(k, b, strict=True)]
    for i in range(len(rows)):
        pivot = [entry / rows[i][i] for entry in rows[i]]
        rows = [[p - row[i] * q for p, q in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


def fitted(x, y):
    columns = transposed(x)
    return solved(product(columns, x), [dot(column, y) for column in columns])


def gram_schmidt(basis):
    """μ and the squared norms, from the vectors themselves."""
    stars, mu = [], []
    for i, row in enumerate(basis):
        star = [Fraction(entry) for entry in row]
        mu.append([Fraction(i == j) for j in range(len(basis))])
        for j, earlier in enumerate(stars):
            if any(earlier):
                mu[i][j] = dot(row, earlier) / dot(earlier, earlier)
                star = [p - mu[i][j] * q for p, q in zip(star, earlier, strict=True)]
        stars.append(star)
    return mu, [dot(star, star) for star in stars]


def assert_close(found, exact, bits, floor=0):
    """Each entry is right to so many bits of itself, or of `floor` if that is larger."""
    for i, (found_row, exact_row) in enumerate(zip(found, exact, strict=True)):
        for j, (value, wanted) in enumerate(zip(found_row, exact_row, strict=True)):
            is_close = abs(Fraction(value) - wanted) * 2**bits <= max(abs(wanted), floor)
            assert is_close, f"row {i}, column {j}"
