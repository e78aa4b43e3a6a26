"""cmake --install with find_package, and add_subdirectory."""

import json
import os
import shutil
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

CONSUMER = Path(__file__).parent / "consumer"
RESULTS = [VERSION, "2591 3122 3122 3764", "refused", "cpu"]
HAS_CUDA = '.cu"' in (BUILD / "compile_commands.json").read_text()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cmake")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def configure(source, build, *options, **variables):
    return run("cmake", "-G", "Ninja", "-S", source, "-B", build, *options, **variables)


def check_consumer(build, **variables):
    run("cmake", "--build", build, **variables)
    for program in ("my_program", "through_my_library"):
        assert run(build / program).splitlines() == RESULTS


def write_project(folder, text):
    header = "cmake_minimum_required(VERSION 3.22)\nproject(parent LANGUAGES CXX)\n"
    (folder / "CMakeLists.txt").write_text(header + text)


def command_for(name, build):
    entries = json.loads((build / "compile_commands.json").read_text())
    return next(entry["command"].split() for entry in entries if entry["file"].endswith(name))


def test_find_package_needs_no_other_package(prefix, tmp_path):
    configure(CONSUMER, tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    check_consumer(tmp_path, LIBRARY_PATH=None)
    assert "cuda" not in run("ninja", "-C", tmp_path, "-t", "commands").lower()
    found = [name for name in cmake_cache(tmp_path) if name.endswith("_DIR")]
    assert sorted(found) == [
        "CMAKE_CACHEFILE_DIR",
        "CMAKE_FIND_PACKAGE_REDIRECTS_DIR",
        "consumer_BINARY_DIR",
        "consumer_SOURCE_DIR",
        "diatile_DIR",
    ]


def test_compiler_alone(prefix, tmp_path):
    folder = next(prefix.rglob("libdiatile.so")).parent
    options = ["-std=c++20", f"-I{prefix}/include", f"-L{folder}", f"-Wl,-rpath,{folder}"]
    compiler = os.environ.get("CXX", "g++")
    run(compiler, *options, *CONSUMER.glob("*.cpp"), "-ldiatile", cwd=tmp_path, LIBRARY_PATH=None)
    assert run(tmp_path / "a.out").splitlines() == RESULTS


def test_command_is_installed(prefix, tmp_path):
    check_command(prefix / "bin/diatile", tmp_path)


def test_installed_command_finds_its_mpi_plugin(prefix):
    if not (ROOT / "build/bin/diatile-mpi.so").exists():
        pytest.skip("diatile was built without MPI")
    # With no real launcher, MPI starts and finds one rank.
    done = attempt(prefix / "bin/diatile", "devices", PMI_RANK="0", PMI_SIZE="2")
    assert "this launcher is not its own" in done.stdout


def test_every_header_is_installed(prefix):
    def listing(folder):
        return {path.relative_to(folder) for path in folder.rglob("*")}

    assert listing(prefix / "include") == listing(ROOT / "include")


def test_library_shares_no_launch_code_with_its_users(prefix):
    symbols = run("nm", "--dynamic", "--demangle", next(prefix.rglob("libdiatile.so")))
    assert " diatile::gram(" in symbols
    for private in (" diatile::detail::launches::", " cudaLaunchKernel"):
        assert not [line for line in symbols.splitlines() if line[18:].startswith(private)]


def test_an_older_version_may_be_asked_for_but_no_newer(prefix, tmp_path):
    major, minor, _ = map(int, VERSION.split("."))
    write_project(tmp_path, "find_package(diatile ${wanted} REQUIRED)")
    configure(tmp_path, tmp_path / "b", f"-DCMAKE_PREFIX_PATH={prefix}", f"-Dwanted={VERSION}")
    run("cmake", "-Dwanted=0.0.1", tmp_path / "b")
    refused = attempt("cmake", f"-Dwanted={major}.{minor + 1}", tmp_path / "b")
    assert refused.returncode != 0
    assert f"version: {VERSION}" in refused.stdout


def test_add_subdirectory(tmp_path):
    source = shutil.copytree(CONSUMER, tmp_path / "consumer")
    build = copy_sources(source / "diatile") / "build"
    options = [warning_option(), "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    if shutil.which("ccache"):
        options += [f"-DCMAKE_{language}_COMPILER_LAUNCHER=ccache" for language in ("CXX", "CUDA")]
    configure(source, build, *options)
    check_consumer(build, CCACHE_BASEDIR=str(tmp_path))

    assert cmake_cache(build)["CMAKE_BUILD_TYPE"] == ""
    assert "-O3" in command_for("ops/product/cpu/kernels.cpp", build)
    flags = command_for("consumer/products.cpp", build)
    assert not [flag for flag in flags if flag.startswith(("-O", "-W", "-DFMT", "-DNDEBUG"))]
    assert not list(build.rglob("diatile*tests*"))
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_parent_keeps_its_own_packages_and_flags(tmp_path):
    (tmp_path / "own.cpp").write_text("int main() {}")
    write_project(
        tmp_path,
        f"""
        add_compile_options(-ffast-math)
        find_package(fmt REQUIRED)
        add_library(BLAS::BLAS INTERFACE IMPORTED)
        add_subdirectory("{ROOT}" diatile)
        add_executable(own own.cpp)
        target_link_libraries(own PRIVATE fmt::fmt BLAS::BLAS diatile::diatile)
        """,
    )
    build = tmp_path / "build"
    configure(tmp_path, build, "-DDIATILE_CUDA=OFF", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    own = " ".join(command_for("own.cpp", build))
    assert "-ffast-math" in own
    assert not [word for word in ("-fno-fast-math", "openblas", "FMT_DEPRECATED") if word in own]
    ours = command_for("ops/product/cpu/kernels.cpp", build)
    assert ours.index("-fno-fast-math") > ours.index("-ffast-math")


@pytest.mark.skipif(not HAS_CUDA, reason="nvcc is missing")
def test_parent_enables_cuda_afterward(tmp_path):
    kernel = ROOT / "examples/tiled_kernel.cu"
    write_project(
        tmp_path,
        f"""
        add_subdirectory("{ROOT}" diatile)
        enable_language(CUDA)
        add_executable(own "{kernel}")
        target_link_libraries(own PRIVATE diatile::diatile)
        """,
    )
    configure(tmp_path, tmp_path / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    own = " ".join(command_for(kernel.name, tmp_path / "build"))
    assert not [word for word in ("--expt-relaxed-constexpr", "sm_90") if word in own]
    assert "sm_90" in " ".join(command_for("portable.cu", tmp_path / "build"))


def test_without_a_compiler_one_line_installs_everything(tmp_path):
    ninja = f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"
    command = [shutil.which("cmake"), "-G", "Ninja", ninja, "-S", ROOT, "-B", tmp_path]
    nowhere = {"PATH": "", "CXX": None, "CMAKE_PREFIX_PATH": None}
    refused = attempt(*command, "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF", **nowhere)
    assert refused.returncode != 0
    assert "sudo apt-get install g++ libfmt-dev libhwy-dev libopenblas-openmp-dev" in refused.stdout
