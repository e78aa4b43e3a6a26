"""Runs the manual's Python. The blocks of a page run in order, and share their variables."""

from collections import defaultdict

import pytest
from blocks import runnable
from machine import compile_what_is_named, has_gpu, may_be_missing

import diatile

variables_of = defaultdict(lambda: {"__name__": "__main__", "diatile": diatile})
pages_lacking_a_library = set()


@pytest.mark.parametrize("block", runnable("python"), ids=str)
def test_block_runs(block, tmp_path_factory, monkeypatch):
    # The blank lines make a traceback show the page's own line numbers.
    code = compile("\n" * block.line + block.code, block.page, "exec")
    if ("cuda" in block.code or "cupy" in block.code) and not has_gpu():
        pytest.skip("it needs a GPU")
    folder = tmp_path_factory.getbasetemp() / block.page
    folder.mkdir(parents=True, exist_ok=True)
    compile_what_is_named(block.code, folder)
    monkeypatch.chdir(folder)
    try:
        exec(code, variables_of[block.page])
    except ModuleNotFoundError as error:
        if not may_be_missing(error.name):
            raise
        pages_lacking_a_library.add(block.page)
        pytest.skip(str(error))
    except NameError as error:
        if block.page not in pages_lacking_a_library:
            raise
        pytest.skip(f"{error}, since an earlier block lacked a library")
