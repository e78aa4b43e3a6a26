"""Lists the public names, one to a line. Run it to pin the present ones."""

import dataclasses
import inspect
import re
import subprocess
from pathlib import Path

import diatile
import diatile.antenna
import diatile.mp

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NOT_A_NAME = re.compile(r"static_assert.*|(template <.*> )?(class|struct) \w+")


def flags():
    def help_of(*words):
        return subprocess.check_output([ROOT / "build/bin/diatile", *words, "--help"], text=True)

    def entries(text, heading):
        section = text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]
        return [line[2:30].strip() for line in section.splitlines() if line[2] != " "]

    for command in entries(help_of(), "Subcommands"):
        text = help_of(command)
        yield re.search(r"Usage: diatile (.*)", text)[1]
        for option in entries(text, "Options"):
            yield from (f"{command} {flag}" for flag in option.split()[0].split(","))


def signature_of(function):
    signature = inspect.signature(function)
    parameters = [
        each.replace(annotation=each.empty)
        for name, each in signature.parameters.items()
        if name != "self" and not name.startswith("_")
    ]
    return inspect.Signature(parameters)


def members_of(kind):
    is_record = dataclasses.is_dataclass(kind) or issubclass(kind, tuple)
    if issubclass(kind, tuple):
        yield f"({', '.join(kind._fields)})"
    if issubclass(kind, Exception):
        yield f" is a {', '.join(base.__name__ for base in kind.__bases__)}"
    elif not is_record:
        yield str(signature_of(kind))
    for name in sorted({*vars(kind), *getattr(kind, "__annotations__", ())}):
        if not name.startswith("_"):
            member = getattr(kind, name, None)
            yield f".{name}{signature_of(member) if inspect.isroutine(member) else ''}"


def python_names():
    for module in (diatile, diatile.antenna, diatile.mp):
        for name in module.__all__:
            value = getattr(module, name)
            endings = [signature_of(value) if inspect.isfunction(value) else ""]
            for ending in members_of(value) if inspect.isclass(value) else endings:
                yield f"{module.__name__}.{name}{ending}"


def past_block(tokens):
    """What is within braces, once the first has been taken."""
    depth, inside = 1, []
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if depth == 0:
            break
        inside.append(token)
    return "".join(inside)


def declarations(tokens, scope, is_public=True):
    """Those up to the end of a scope. Functions lose their bodies."""
    text = ""
    for token in tokens:
        head = " ".join(text.split())
        opened = re.search(r"\b(namespace|class|struct) ([\w:]+)[^()<>]*(<[^()]*>)?$", head)
        is_nested = text.count("(") > text.count(")")
        if token == "}":
            return
        if token == "{" and opened and not is_nested and not head.startswith("enum"):
            inner = list(declarations(tokens, [*scope, opened[2]], opened[1] != "class"))
            if is_public and "detail" not in opened[2]:
                yield from (
                    inner if opened[1] == "namespace" else [f"{'::'.join(scope)}: {head}", *inner]
                )
            text = ""
        elif token == "{" and (is_nested or not re.search(r"\)[\w &]*$|\) : .*}$", head)):
            text += f"{{{past_block(tokens)}}}"
        elif token in "{;":
            if token == "{":
                past_block(tokens)
            if is_public and head and not NOT_A_NAME.fullmatch(head):
                yield f"{'::'.join(scope)}: {re.sub(r'[)] : .*', ')', head)}"
            text = ""
        elif access := re.fullmatch(r"(?s).*\b(public|private|protected):(?!:)(.*)", token):
            is_public, text = access[1] == "public", access[2]
        else:
            text += token


def cpp_names():
    for header in sorted((ROOT / "include").rglob("*.*")):
        path = header.relative_to(ROOT / "include")
        if "detail" in path.parts:
            continue
        yield f"#include <{path}>"
        code = re.sub(r"(?m)//.*|^ *#(.*\\\n)*.*|\[\[nodiscard\]\]", "", header.read_text())
        yield from declarations(iter(filter(None, re.split(r"([{};])", code))), [])


LISTINGS = {"flags.txt": flags, "python.txt": python_names, "cpp.txt": cpp_names}

if __name__ == "__main__":
    for file, listing in LISTINGS.items():
        (HERE / file).write_text("".join(f"{line}\n" for line in listing()))
