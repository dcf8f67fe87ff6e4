"""`course start`: the learner's folder is brought up to date, and JupyterLab opens in it."""

import os
from pathlib import Path

from course.errors import CourseError
from course.model import download
from course.setup.exits import say
from course.setup.workspace import Workspace, default_folder, find_lesson
from course_cli.upgrade import upgrade


def start(arguments: list[str], fresh: str | None, on_hub: bool) -> None:
    from course.setup import lab  # After grader, which shortens the import of jsonschema.

    if on_hub:
        lab.require_hub()
    folders, lab_options = lab.split_arguments(arguments)
    if len(folders) > 1:
        raise CourseError(f"Name one folder, not {len(folders)}: {', '.join(folders)}. Quote a name that has spaces.")
    lesson = find_lesson("01" if fresh is None else fresh)
    workspace = Workspace(Path(folders[0]) if folders else default_folder())
    copied = workspace.copy_missing()
    say(f"Your lessons are in {workspace.folder}")
    upgrade(workspace)
    model_folder = download.fetch_model()
    if os.path.isdir(download.model_name()):
        os.environ["COURSE_MODEL"] = str(model_folder)  # Kernels run in another folder, where a relative path fails.
    notebook = workspace.last_used() if fresh is None else workspace.folder / lesson.name
    if fresh is not None and lesson not in copied:
        notebook = workspace.copy_fresh(lesson)
        say(f"{notebook.name} is a fresh copy. Your own is as you left it.")
    for newer in workspace.outdated():
        say(f"{newer.stem} is newer than your copy. To get it beside yours, add: --fresh {newer.stem[:2]}")
    if on_hub:
        return lab.open_on_hub(notebook, lab_options)
    say("Starting JupyterLab. If no browser opens, use the address below. Leave this window open; Ctrl-C stops it.")
    lab.open_lab(notebook, lab_options)
