"""Write the generated parts of commands.md and python.md from the code: python -m docs.make_reference

A part stands between `<!-- generated: NAME -->` and `<!-- end -->`. The rest of a page is left as it is.
"""

import argparse
import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import ttt_core
from ttt_core.cli import COMMANDS

PAGES = [Path(__file__).parent / name for name in ("commands.md", "python.md")]
PART = re.compile(r"<!-- generated: (.+?) -->\n.*?<!-- end -->", re.DOTALL)


def regenerated(text: str, parts: dict[str, str]) -> str:
    return PART.sub(lambda old: f"<!-- generated: {old[1]} -->\n{parts[old[1]]}\n<!-- end -->", text)


def generated_parts() -> dict[str, str]:
    commands = [(f"[`ttt {name}`](#ttt-{name})", _sentence(purpose)) for name, purpose in COMMANDS.items()]
    shown: dict[str, str] = {}
    return {
        "commands": _table(["Command", "What it does"], commands),
        **{f"ttt {name}": "\n\n".join(_command(name, shown)) for name in COMMANDS},
        "ttt_core": "\n\n".join(block for name in ttt_core.__all__ for block in _python(name)),
    }


def _command(name: str, shown: dict[str, str]) -> Iterator[str]:
    """`shown` has the tables of options so far, each with its command, so that none is given twice."""
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"ttt_core.commands.{name}").add_arguments(parser)
    yield f"## `ttt {name}`"
    yield _sentence(COMMANDS[name])
    positional, optional, *named = parser._action_groups
    groups = [("Argument", positional._group_actions + optional._group_actions)]
    for title, actions in groups + [(str(group.title), group._group_actions) for group in named]:
        title = re.sub(r" \(docs/(\S+)\)", r" ([details](\1))", title[0].upper() + title[1:])
        table = _table([title, "Meaning"], [row for action in actions for row in _argument(action)])
        if title != "Argument" and shown.setdefault(table, name) != name:
            yield f"{title}: the options of [`ttt {shown[table]}`](#ttt-{shown[table]})."
        else:
            yield table


def _argument(action: argparse.Action) -> Iterator[tuple[str, str]]:
    if isinstance(action, argparse._SubParsersAction):
        for choice in action._choices_actions:
            words = [str(own.metavar) for own in action.choices[choice.dest]._actions if own.required]
            yield f"`{' '.join([choice.dest, *words])}`", str(choice.help)
        return
    value = action.metavar or "|".join(action.choices or ()) or action.dest.upper()
    written = " ".join([*action.option_strings, *([] if action.nargs == 0 else [str(value)])])
    note = " (required)" if action.option_strings and action.required else ""
    note = " (optional)" if action.nargs == "?" else note
    yield f"`{written}`{note}", re.sub(r"docs/([\w.#-]*\w)", r"[\1](\1)", action.help or "")


def _python(name: str) -> Iterator[str]:
    """From a docstring in NumPy's style."""
    thing = getattr(ttt_core, name)
    summary, *sections = re.split(r"^(\w+)\n-+\n", inspect.cleandoc(thing.__doc__), flags=re.MULTILINE)
    yield f"### `ttt_core.{name}`"
    if "Parameters" in sections:
        yield f"`ttt_core.{name}{_signature(thing)}`"
    yield summary.strip()
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        entries = [
            (*head.partition(" : ")[::2], " ".join(body.split()))
            for head, body in re.findall(r"^(\S.*)((?:\n +.*)*)", text, re.MULTILINE)
        ]
        if title in ("Returns", "Raises"):
            yield from (f"{title} `{kind}`. {meaning}".strip() for kind, _, meaning in entries)
        else:
            yield _table([title[:-1], "Type", "Meaning"], [(f"`{own}`", *rest) for own, *rest in entries])


def _signature(thing: Any) -> str:
    """Without annotations, and with `…` for a default that is an object of ours."""
    plain = [one.replace(annotation=one.empty) for one in inspect.signature(thing).parameters.values()]
    for place, one in enumerate(plain):
        if one.default is not one.empty and not isinstance(one.default, str | int | float | tuple | None):
            plain[place] = one.replace(default=...)
    return str(inspect.Signature(plain)).replace("Ellipsis", "…")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        f"| {' | '.join(row)} |" for row in ([c.replace("|", r"\|") for c in r] for r in [header, *rows])
    ]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def _sentence(phrase: str) -> str:
    return f"{phrase[0].upper()}{phrase[1:]}."


if __name__ == "__main__":
    parts = generated_parts()
    for page in PAGES:
        page.write_bytes(regenerated(page.read_text(encoding="utf-8"), parts).encode())
