"""Runs commands as a user would, outside the checkout."""

import os
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
VERSION = re.search(r"project\(diatile VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]


def attempt(*command, cwd=None, **variables):
    """Keywords are environment variables, which None removes."""
    variables = os.environ | {"PYTHONPATH": None, "LD_LIBRARY_PATH": None} | variables
    return subprocess.run(
        command,
        cwd=cwd,
        env={name: value for name, value in variables.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command} failed:\n{result.stdout}"
    return result.stdout


def copy_sources(folder):
    """Copies what a commit of the working tree would hold."""
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    return folder


def cmake_cache(build):
    text = (build / "CMakeCache.txt").read_text()
    return dict(re.findall(r"^([\w-]+):\w+=(.*)$", text, re.MULTILINE))


def warning_option():
    """With the same flags as build/, and at the same depth, a build finds its objects in ccache."""
    return "-DDIATILE_WERROR=" + cmake_cache(BUILD)["DIATILE_WERROR"]


def check_command(program, folder, **variables):
    (folder / "x.csv").write_text("1,2\n3,4\n")
    run(program, "gram", "x.csv", "-o", "g.csv", cwd=folder, **variables)
    assert (folder / "g.csv").read_text().split() == ["10,14", "14,20"]
