"""diatile.kernels. The readers themselves are tested in tests/inspect."""

import os
import pickle

import numpy as np
import pytest

import diatile
from diatile import _core

PTX = """
.version 9.0
.target sm_80
.visible .entry _Z4blurPf(.param .u64 p) .maxntid 128, 1, 1 { .shared .f32 tile[1000]; ret; }
.visible .entry plain() { ret; }
"""


@pytest.fixture
def ptx(tmp_path):
    path = tmp_path / "k.ptx"
    path.write_text(PTX)
    return path


def test_lists_kernels(ptx):
    report = diatile.kernels(ptx)
    assert report and report.reason is None and report.gpu is None
    assert report.architectures == ("compute_80",)
    blur, plain = report.kernels
    assert (blur.name, blur.symbol, plain.name) == ("blur(float*)", "_Z4blurPf", "plain")
    assert (blur.registers, blur.shared_bytes, blur.max_threads) == (None, 4000, 128)
    assert blur.fits is None
    assert pickle.loads(pickle.dumps(report)) == report


def test_judges_a_launch(ptx):
    assert diatile.kernels(ptx, block=(11, 11))
    report = diatile.kernels(ptx, kernel="blur", block=np.array([12, 12]))
    assert not report and report.reason == "the launch does not fit blur(float*)"
    (blur,) = report.kernels
    assert (blur.fits, blur.exhausted, blur.largest_block) == (
        False,
        ("launch_bounds",),
        (11, 11, 1),
    )
    assert "__launch_bounds__(144)" in blur.remedy
    assert not diatile.kernels(ptx, block=32, grid=(1, 65536))
    assert not diatile.kernels(ptx, block=32, shared=50_000)
    assert diatile.kernels(ptx, block=np.int32(32), shared=50_000, opt_in=True)


def test_says_what_an_architecture_runs(ptx):
    assert diatile.kernels(ptx, arch=90).gpu == diatile.KernelSupport("sm_90", 0, 2, (), None)
    assert diatile.kernels(ptx, arch=(12, 0)).gpu.arch == "sm_120"
    assert diatile.kernels(ptx, arch="sm_75").gpu.without_code == ("blur(float*)", "plain")


def test_finds_what_is_absent(ptx, tmp_path):
    assert diatile.kernels(ptx, expect="blur")
    mangled, plain = diatile.kernels(ptx, expect=["blur", "plain"], exact=True).expected
    assert (mangled.found, mangled.near, plain.found) == (False, ("blur(float*)",), True)
    assert 'extern "C"' in mangled.advice

    source = tmp_path / "k.cu"
    source.write_text("__global__ void blur(float*) {}\ntemplate <int> __global__ void idle() {}")
    for given in (source, str(source), [source]):
        (missing,) = diatile.kernels(ptx, source=given).missing
        assert (missing.name, missing.line, missing.cause) == ("idle", 2, "template")


def test_reads_its_own_machine_code():
    report = diatile.kernels(_core.__file__, expect="sum_slabs", block=256)
    if not report.architectures:
        pytest.skip("this build is CPU-only")
    assert report, report.reason
    for kernel in report.kernels:
        assert kernel.max_threads == 256
        assert kernel.registers is None or 0 < kernel.occupancy <= 1


def test_a_path_need_not_be_utf8(tmp_path):
    path = os.fsencode(tmp_path) + b"/\xff.ptx"
    with open(path, "w") as file:
        file.write(PTX)
    assert len(diatile.kernels(os.fsdecode(path)).kernels) == 2
    os.truncate(path, len(PTX) - 3)
    with pytest.raises(ValueError, match=r"\\xff.ptx: this file is cut short"):
        diatile.kernels(path)


@pytest.mark.parametrize(
    "options, error, words",
    [
        ({"block": 0}, ValueError, "each side must be at least 1"),
        ({"block": (1, 2, 3, 4)}, ValueError, "block has 4 sides"),
        ({"block": 2**64}, ValueError, "out of range"),
        ({"block": "12x12"}, TypeError, "block takes integers, not '12x12'"),
        ({"block": 32, "shared": 1.5}, TypeError, "shared takes integers"),
        ({"grid": 4}, ValueError, "give its block too"),
        ({"arch": ""}, ValueError, "arch is empty"),
        ({"arch": "sm_99"}, ValueError, "must be one of sm_75"),
        ({"source": "absent.cu"}, FileNotFoundError, "absent.cu"),
    ],
)
def test_bad_options_are_named(ptx, options, error, words):
    with pytest.raises(error, match=words):
        diatile.kernels(ptx, **options)
