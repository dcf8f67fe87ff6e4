"""The files of a package, and writing them to a folder that holds nothing yet."""

import keyword
import os
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import metadata
from pathlib import Path
from string import Template

from course.agent.parts import Parts
from course.errors import CourseError
from grader.engine import catalog
from grader.learner import kept
from grader.package.answers import Answer, exercises, gather
from grader.package.imports import libraries, support_files
from grader.package.layout import NOT_PASSED, Module, lay_out

_HERE = Path(__file__).parent
_COURSE = "tokens-to-actions"
_SUMMARY = "An agent, built in the course Tokens to Actions"
_TOO_LARGE = {"torch", "transformers", "peft", "accelerate"}
_OF_THE_COURSE = {"course", "grader"}
_CHAT_CALLS = tuple(Parts.__annotations__)
_THE_AGENT = "import course.agent\nimport course.agent.terminal.session"


def write_package(folder: Path) -> str:
    """Returns what to tell the learner."""
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise CourseError(f"{folder} exists already, and a package never overwrites anything. Name a new folder.")
    project = _Project(_package_name(folder), gather())
    for name, text in project.files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with open(folder / name, "x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    own = sum(answer.is_own for answer in project.answers)
    lines = [f"Wrote the package {project.name} to {folder}, with {own} of your answers from {kept.folder}."]
    if not own:
        lines.append("If your answers are elsewhere, run this from the folder that holds my_answers/.")
    steps = f'Next:\n  pip install "{folder.absolute()}"\n  python -m {project.name} --help'
    return "\n".join([*lines, *project.notes(), steps])


@cache
def _distributions() -> Mapping[str, list[str]]:
    """What is installed here, by the name that it is imported under."""
    return metadata.packages_distributions()


def _package_name(folder: Path) -> str:
    name = re.sub(r"[-. ]+", "_", Path(os.path.abspath(folder)).name.lower())
    if not re.fullmatch(r"[a-z]([a-z0-9_]*[a-z0-9])?", name) or keyword.iskeyword(name):
        raise CourseError(
            f"The package is named after the folder, and {name!r} cannot be such a name. "
            "Begin with a letter, and use a to z, digits and underscores, as in my_agent."
        )
    owners = _distributions().get(name, [])
    is_library = any(metadata.metadata(owner)["Summary"] != _SUMMARY for owner in owners)
    if is_library or name in {*sys.stdlib_module_names, *_OF_THE_COURSE, "test", "tests"}:
        raise CourseError(f"Python already has a module {name}, which the package would clash with. Try my_{name}.")
    return name


class _Project:
    def __init__(self, name: str, answers: Sequence[Answer]) -> None:
        self.name, self.answers = name, answers
        self.modules = lay_out(answers, name, _distributions().keys() - _TOO_LARGE - _OF_THE_COURSE)
        self._calls = {answer.name: answer.calls for answer in answers}
        self._absent = [name for name in exercises() if name not in self._calls]

    def files(self) -> dict[str, str]:
        originals = [_THE_AGENT, *(it.text for answer in self.answers for it in answer.statements)]
        code = {f"{module.name}.py": module.text(self.name) for module in self.modules}
        code |= support_files(originals, self.name)
        needed = {it for path, text in code.items() if path.endswith(".py") for it in libraries(text, self.name)}
        extras = {library for module in self.modules for library in module.extras}
        code |= {"__init__.py": self._top(), "__main__.py": self._main(), "_on_demand.py": self._filled("on_demand.py")}
        code["support/LICENSE"] = metadata.distribution(_COURSE).read_text("licenses/LICENSE") or ""
        if placeholders := [name for name in self._absent if any(name in calls for calls in self._calls.values())]:
            code[f"{NOT_PASSED}.py"] = _placeholders(placeholders)
        settings = {
            "dependencies": self._requirements(needed - extras),
            "torch": self._requirements(extras & _TOO_LARGE),
        }
        return {
            "README.md": self._filled("README.md", notes="\n\n".join(self.notes()), modules=self._table()),
            "pyproject.toml": self._filled("pyproject.toml", summary=_SUMMARY, **settings),
            "examples/notes.py": self._filled("notes.py"),
            "tests/test_package.py": self._filled("test_package.py", lacking=", ".join(self._chat_lacks())),
            **{f"src/{self.name}/{path}": text for path, text in code.items()},
        }

    def notes(self) -> list[str]:
        """Whatever is not simply the learner's own working code."""
        by_extras: dict[str, list[str]] = {}
        for module in (module for module in self.modules if module.extras):
            libraries_named = sorted("the course" if name in _OF_THE_COURSE else name for name in module.extras)
            by_extras.setdefault(" and ".join(dict.fromkeys(libraries_named)), []).extend(_names(module))
        lists = {
            "Not passed, so the course's reference stands in": [it.name for it in self.answers if not it.is_own],
            "Not passed, and so left out": self._absent,
            "The chat will not start without": self._chat_lacks(),
            **{f"Only when called, these need {what}": names for what, names in by_extras.items()},
        }
        return [textwrap.fill(f"{label}: {', '.join(names)}.", 100) for label, names in lists.items() if names]

    def _chat_lacks(self) -> list[str]:
        needed, waiting = set(), list(_CHAT_CALLS)
        while waiting:
            needed.add(name := waiting.pop())
            waiting += self._calls.get(name, catalog.find_exercise(name).uses)
        return [name for name in self._absent if name in needed]

    def _top(self) -> str:
        at_once = [f"from {self.name}.{it.name} import {', '.join(_names(it))}" for it in self.modules if not it.extras]
        later = [
            f'{name} = _on_demand("{it.name}", "{name}")' for it in self.modules if it.extras for name in _names(it)
        ]
        listed = "".join(f"    {', '.join(f'{name!r}' for name in _names(module))},\n" for module in self.modules)
        names = listed.replace("'", '"')
        return self._filled("__init__.py", at_once="\n".join(at_once), later="\n".join(later), names=names)

    def _main(self) -> str:
        if lacking := self._chat_lacks():
            return f'raise SystemExit("The chat needs your {", ".join(lacking)}. Pass them, and make a new package.")\n'
        return self._filled("__main__.py")

    def _table(self) -> str:
        rows = [f"| `{it.name}.py` | {', '.join(f'`{name}`' for name in _names(it))} |\n" for it in self.modules]
        return "".join(rows)

    def _requirements(self, libraries: Iterable[str]) -> str:
        """With the course's own lower bounds."""
        bounds = {re.split(r"[^\w-]", line)[0]: line for line in metadata.requires(_COURSE) or [] if ";" not in line}
        names = {_distributions().get(library, [library])[0] for library in libraries}
        return ", ".join(f'"{bounds.get(name, name)}"' for name in sorted(names))

    def _filled(self, template: str, **values: str) -> str:
        text = (_HERE / "templates" / f"{template}.txt").read_text(encoding="utf-8")
        return Template(text).substitute(values, package=self.name)


def _names(module: Module) -> list[str]:
    return [answer.name for answer in module.answers]


def _placeholders(names: Sequence[str]) -> str:
    body = '\n\ndef {0}(*args, **kwargs):\n    raise NotImplementedError("{0} is not passed yet.")\n'
    return '"""Exercises that your answers call, and that you have not passed."""\n' + "".join(map(body.format, names))
