"""A released name, argument or flag is kept for good. See docs/architecture.md."""

import pytest
from listings import HERE, LISTINGS


@pytest.mark.parametrize("file", LISTINGS)
def test_public_names_are_the_pinned_ones(file):
    assert list(LISTINGS[file]()) == (HERE / file).read_text().splitlines()
