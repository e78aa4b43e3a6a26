"""Runs the manual's commands on small files, in a folder that looks like the checkout."""

import gzip
import os
import shutil
import subprocess

import numpy as np
import pytest
from blocks import ROOT, runnable
from machine import compile_what_is_named, has_gpu

MATRIX_MARKET = "%%MatrixMarket matrix array real general\n2 2\n4\n1\n2\n3\n"


@pytest.fixture
def folder(tmp_path):
    for name in ("build", "examples", "include"):
        (tmp_path / name).symlink_to(ROOT / name)
    matrix = np.array([[4.0, 2], [1, 3]])
    arrays = {"a": matrix, "b": matrix, "d": matrix[0], "images": np.ones((2, 4, 5, 3), np.uint8)}
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    texts = {"x.csv": "1,2\n3,4\n5,6\n", "w.csv": "1\n2\n3\n"}
    texts |= {"r.csv": "x,y\n0,0\n0.5,0\n", "c.csv": "1\n1j\n", "s.csv": "u,v\n0,0\n0.5,0.5\n"}
    for name, text in (texts | dict.fromkeys(["a.mtx", "b.mtx"], MATRIX_MARKET)).items():
        (tmp_path / name).write_text(text)
    (tmp_path / "x.mtx.gz").write_bytes(gzip.compress(MATRIX_MARKET.encode()))
    return tmp_path


@pytest.mark.parametrize("block", runnable("sh"), ids=str)
def test_block_runs(block, folder):
    if "nvcc" in block.code and not shutil.which("nvcc"):
        pytest.skip("nvcc is not on PATH")
    compile_what_is_named(block.code, folder)
    code = block.code if has_gpu() else block.code.replace("--device cuda", "--device cpu")
    variables = os.environ | {"PATH": f"{ROOT}/build/bin:{os.environ['PATH']}"}
    subprocess.run(["bash", "-euxo", "pipefail", "-c", code], cwd=folder, env=variables, check=True)
