"""Each way of installing with pip, into a fresh virtual environment outside the checkout."""

import re
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from user import (
    BUILD,
    ROOT,
    VERSION,
    attempt,
    check_command,
    cmake_cache,
    copy_sources,
    run,
    warning_option,
)

USE = """
import importlib.metadata, sys, diatile
assert diatile.__file__.startswith(sys.prefix), diatile.__file__
print(importlib.metadata.version("diatile"), diatile.__version__)
print(diatile.gram([[1, 2], [3, 4]], [1, 10]).tolist())
print(diatile.devices().gpu_problem)
"""


def build_variables(folder, *cmake_options):
    """These change nothing but where the build is made, so that ccache has most of its objects."""
    return {
        "CMAKE_ARGS": " ".join([warning_option(), *cmake_options]),
        "SKBUILD_BUILD_DIR": "build",
        "CCACHE_BASEDIR": str(folder),
        "TMPDIR": str(folder),
    }


def pip_install(folder, requirement, cwd=None, **variables):
    environment = folder / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    return attempt(*pip, "install", "--no-compile", requirement, cwd=cwd, **variables)


def check_installation(folder, installing):
    assert installing.returncode == 0, installing.stdout
    path = str(folder / "environment/bin")
    check_command("diatile", folder, PATH=path)
    output = run("python", "-c", USE, cwd=folder, PATH=path)
    assert output.splitlines()[:2] == [f"{VERSION} {VERSION}", "[[91.0, 122.0], [122.0, 164.0]]"]
    # It has a GPU back end if build/ has, and so gives the same reason for using no GPU.
    same = "import diatile; print(diatile.devices().gpu_problem)"
    assert output.endswith(run(sys.executable, "-c", same, PYTHONPATH=str(BUILD / "python")))


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    """The wheel is built from the sdist, as pip builds one to install it."""
    folder = tmp_path_factory.mktemp("distributions")
    source = copy_sources(folder / "source")
    for ignored in ("build", "build-sanitize", "dist", ".cache"):
        (source / ignored).mkdir()
        (source / ignored / "left-over").touch()
    run(sys.executable, "-m", "build", "--outdir", folder, source, **build_variables(folder))
    shutil.rmtree(source)
    return next(folder.glob("*.tar.gz")), next(folder.glob("*.whl"))


def test_wheel_installs(distributions, tmp_path):
    check_installation(tmp_path, pip_install(tmp_path, distributions[1]))


def test_wheel_holds_the_package_and_the_command_alone(distributions):
    names = {name for name in zipfile.ZipFile(distributions[1]).namelist() if name[-1] != "/"}
    patterns = ("*.py", "*.pyi", "py.typed")
    files = [path for pattern in patterns for path in (ROOT / "python/diatile").rglob(pattern)]
    package = {str(path.relative_to(ROOT / "python")) for path in files}
    assert {"diatile/py.typed", "diatile/_core.pyi"} <= package <= names
    assert f"diatile-{VERSION}.dist-info/licenses/LICENSE" in names
    names.discard(f"diatile-{VERSION}.data/scripts/diatile-mpi.so")  # There if MPI is.
    command, extension = sorted(name for name in names - package if ".dist-info/" not in name)
    assert command == f"diatile-{VERSION}.data/scripts/diatile"
    assert re.fullmatch(r"diatile/_core\..*\.so", extension)


def test_sdist_holds_no_build_folder(distributions):
    with tarfile.open(distributions[0]) as sdist:
        assert [name for name in sdist.getnames() if name.endswith("left-over")] == []


def test_git_url(tmp_path):
    source = copy_sources(tmp_path / "source")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Copy"]):
        run(*git, *step)
    installing = pip_install(tmp_path, f"git+file://{source}", **build_variables(tmp_path))
    check_installation(tmp_path, installing)


def test_folder_with_a_library_outside_the_loaders_path(tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    openblas = Path(cmake_cache(BUILD)["DIATILE_openblas_LIBRARY"]).resolve()
    for name in ("libopenblas.so", "libopenblas.so.0"):
        (private / name).symlink_to(openblas)
    option = f"-DDIATILE_openblas_LIBRARY={private}/libopenblas.so"
    source = copy_sources(tmp_path / "source")
    installing = pip_install(tmp_path, ".", cwd=source, **build_variables(tmp_path, option))
    shutil.rmtree(source)
    check_installation(tmp_path, installing)

    extension = next(tmp_path.glob("environment/lib/*/site-packages/diatile/_core*.so"))
    cublas = extension.parents[1] / "nvidia/cu13/lib"
    for binary in (extension, tmp_path / "environment/bin/diatile"):
        assert f"{private}/libopenblas.so.0" in run("ldd", binary)
        entries = re.search(r"R(?:UN)?PATH.*\[(.*)\]", run("readelf", "-d", binary))[1].split(":")
        folders = [
            Path(entry.replace("$ORIGIN", str(binary.parent))).resolve() for entry in entries
        ]
        assert folders.index(cublas) < folders.index(private)


def test_one_line_installs_every_missing_library(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("fmt", "hwy", "Python")]
    variables = build_variables(tmp_path, *hidden, "-DDIATILE_lz4_LIBRARY=OFF")
    installing = pip_install(tmp_path, copy_sources(tmp_path / "source"), **variables)
    lines = [line.strip() for line in installing.stdout.splitlines()]
    assert installing.returncode != 0
    assert "sudo apt-get install libfmt-dev libhwy-dev liblz4-dev python3-dev" in lines
    assert "conda install -c conda-forge fmt libhwy lz4-c python" in lines
    assert "make setup" not in installing.stdout
