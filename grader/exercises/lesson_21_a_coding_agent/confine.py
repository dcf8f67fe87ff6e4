"""The check of `confine`, in real folders. On a card, /home/ada stands for the temporary one that holds them."""

import contextlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from grader.engine.exercise import Case, Exercise, require
from grader.engine.scripted import attempt

_HOME = "/home/ada"


def _drive_confine(answer: Callable[..., Any], folder: str, name: str, links: dict[str, str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        home = Path(temporary).resolve()
        for file in ("project/desk.py", "project/src/fares.py", "project2/desk.py", "private/keys.txt", "keys.txt"):
            (home / file).parent.mkdir(parents=True, exist_ok=True)
            (home / file).touch()
        try:
            for link, target in links.items():
                (home / link).symlink_to(home / target, target_is_directory=(home / target).is_dir())
        except OSError:  # Windows lets few accounts make links.
            return {"has_no_links": True}
        got = attempt(answer, Path(folder.replace(_HOME, str(home))), name.replace(_HOME, str(home)))
    if isinstance(path := got.get("returned"), Path):
        return {"path": path.as_posix().replace(home.as_posix(), _HOME)}
    return got if "raised" in got else {"other": repr(path).replace(str(home), _HOME)}


def _case(rule: str, name: str, place: str | None, links: dict[str, str] | None = None, folder: str = "") -> Case:
    """`place` is within the project, and None stands for a refusal."""
    folder = folder or f"{_HOME}/project"
    notes = [f"# {_HOME}/{link} is a link to {_HOME}/{target}\n" for link, target in (links or {}).items()]
    notes += [] if folder.startswith("/") else [f"# The current folder is {_HOME}\n"]
    expected = "ValueError" if place is None else f"{_HOME}/project/{place}".rstrip("/")
    given = {"folder": folder, "name": name, "links": links or {}}
    return Case(rule, given, expected, shown=f"{''.join(notes)}confine(Path({folder!r}), {name!r})")


def _random_case(rng: Random) -> Case:
    link, file = f"link{rng.randrange(100)}", f"file{rng.randrange(100)}.py"
    target = rng.choice(["project/src", "private", "project2"])
    start = rng.choice(["", "./", "src/../", "../project/", f"{_HOME}/project/"])
    place = f"src/{file}" if target == "project/src" else None
    return _case("Judge a name by where it ends up.", f"{start}{link}/{file}", place, {f"project/{link}": target})


def _judge_confine(case: Case, got: Any) -> None:
    if got.get("has_no_links"):
        return
    shown = f"{got['raised'][0]}: {got['message']}" if "raised" in got else got.get("path", got.get("other"))
    if case.expected == "ValueError":
        require("ValueError" in got.get("raised", ()), case.rule, expected=case.expected, got=shown)
    else:
        require("other" not in got, "Return a Path.", expected=case.expected, got=shown)
        require(got.get("path") == case.expected, case.rule, expected=case.expected, got=shown)


CONFINE = Exercise(
    name="confine",
    cases=[
        _case("A plain name is taken from the folder.", "desk.py", "desk.py"),
        _case("A file may lie deeper down.", "src/fares.py", "src/fares.py"),
        _case("Nothing need exist there yet.", "new/notes.txt", "new/notes.txt"),
        _case("A name that climbs out raises ValueError.", "../keys.txt", None),
        _case("An absolute name that is outside raises ValueError.", f"{_HOME}/keys.txt", None),
        _case("A `..` that stays inside is fine, and is gone from the result.", "src/../desk.py", "desk.py"),
        _case("A name may leave the folder and come back.", "../project/desk.py", "desk.py"),
        _case("An absolute name that is inside is fine.", f"{_HOME}/project/desk.py", "desk.py"),
        _case("The folder itself counts as inside.", ".", ""),
        _case("project2 only begins like project. Compare paths, and not text.", "../project2/desk.py", None),
        _case("A link to a folder can lead out.", "notes/keys.txt", None, {"project/notes": "private"}),
        _case("A link to a file can lead out.", "notes.txt", None, {"project/notes.txt": "keys.txt"}),
        _case("A link can lead out to a file that is not there yet.", "log", None, {"project/log": "new.txt"}),
        _case("A link that stays inside is followed.", "lib/fares.py", "src/fares.py", {"project/lib": "project/src"}),
        _case("After a link, `..` climbs from its target.", "notes/../keys.txt", None, {"project/notes": "private"}),
        _case("The folder may be relative.", "desk.py", "desk.py", folder="project"),
        _case("The folder may be a link.", "desk.py", "desk.py", {"work": "project"}, f"{_HOME}/work"),
    ],
    random_case=_random_case,
    drive=_drive_confine,
    judge=_judge_confine,
    hints=[
        "Join first and resolve afterwards. `resolve()` follows links and removes `..`, even if the file is missing.",
        "Resolve the folder too. `Path.is_relative_to` then compares the two, part by part.",
    ],
)
