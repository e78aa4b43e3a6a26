"""No block escapes the other tests."""

from blocks import Block, all_blocks, parse

CODE = {"python", "sh", "cpp", "cmake"}
DATA = {"", "text", "json", "csv"}


def test_every_language_is_known():
    assert [str(block) for block in all_blocks() if block.language not in CODE | DATA] == []


def test_blocks_are_found_in_lists_and_after_excuses():
    text = "```\nout\n```\n- item\n  ```python\n  a\n\n  b\n  ```\n"
    text += "<!-- not run: slow -->\n```sh\nc\n```"
    assert list(parse("page", text)) == [
        Block("page", 1, "", "out\n", None),
        Block("page", 5, "python", "a\n\nb\n", None),
        Block("page", 11, "sh", "c\n", "slow"),
    ]
