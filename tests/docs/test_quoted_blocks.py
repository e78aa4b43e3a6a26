"""Each paragraph of C++ or CMake in the manual is a quotation from a file that is built and run."""

import re

import pytest
from blocks import ROOT, runnable

SOURCES = {
    "cpp": ["examples/*.c*", "tests/**/*.cpp", "tests/**/*.cu"],
    "cmake": ["tests/install/consumer/CMakeLists.txt"],
}
COMMENT = {"cpp": "//.*", "cmake": "#.*"}


def bare(code, language):
    return re.sub(COMMENT[language] + r"|\s", "", code)


@pytest.mark.parametrize("block", runnable(*SOURCES), ids=str)
def test_block_is_quoted(block):
    paths = [path for pattern in SOURCES[block.language] for path in ROOT.glob(pattern)]
    sources = [bare(path.read_text(encoding="utf-8"), block.language) for path in paths]
    for paragraph in block.code.split("\n\n"):
        quotation = bare(paragraph, block.language)
        if not any(quotation in source for source in sources):
            pytest.fail(f"{block}: no test or example holds this (docs/testing.md):\n{paragraph}")
