"""Finds the blocks of code in the README and the manual."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(
    r"^(?: *<!-- not run: (?P<excuse>.+) -->\n)? *```(?P<language>.*)\n(?P<code>(?s:.*?))^ *```$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    page: str
    line: int  # Of the opening fence.
    language: str
    code: str
    excuse: str | None  # Why it is not run.

    def __str__(self):
        return f"{self.page}:{self.line}"


def parse(page, text):
    for match in FENCED.finditer(text):
        line = text.count("\n", 0, match.start("code"))
        yield Block(page, line, match["language"], textwrap.dedent(match["code"]), match["excuse"])


def all_blocks():
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
        yield from parse(str(path.relative_to(ROOT)), path.read_text(encoding="utf-8"))


def runnable(*languages):
    return [block for block in all_blocks() if block.language in languages and not block.excuse]
