"""A coding agent's run, step by step: what changed, beside what the tests then said."""

from typing import TYPE_CHECKING, Any

import ipywidgets

from course.agent.coding.folder import diff
from course.views import parts
from course.views.stepping import step_buttons

if TYPE_CHECKING:
    from course.agent.coding.workspace import Verdict, Workspace


def coding_view(workspace: "Workspace") -> Any:
    """One step for each run of the tests. It opens on the first change."""
    verdicts = list(workspace.verdicts)
    if not verdicts:
        return parts.point("The tests have not run in this workspace yet.", "quiet")
    step = ipywidgets.IntSlider(min(1, len(verdicts) - 1), min=0, max=len(verdicts) - 1, description="Step")
    screen = parts.Screen(lambda: _page(verdicts, step.value))
    screen.follow(step)
    screen.refresh()
    return ipywidgets.VBox([parts.row([*step_buttons(screen, step), step]), screen.widget])


def _page(verdicts: list["Verdict"], step: int) -> parts.Html:
    verdict = verdicts[step]
    chips = [parts.chip(f"step {at}", "good" if it.is_green else "bad") for at, it in enumerate(verdicts)]
    trail = [parts.join(parts.mark(chip, "info") if at == step else chip, " ") for at, chip in enumerate(chips)]
    changes = diff(verdicts[max(step - 1, 0)].files, verdict.files)
    lines = [parts.join(_marked(line), "\n") for line in changes.splitlines() if not line.startswith(("+++ ", "@@"))]
    left = parts.panel("What changed", parts.code(parts.join(*lines)) if lines else "Nothing.")
    title = f"The tests, with exit code {verdict.exit_code}"
    right = parts.panel(title, parts.code(verdict.report), "good" if verdict.is_green else "bad")
    return parts.join(_point(verdict, step), *trail, parts.columns(left, right))


def _point(verdict: "Verdict", step: int) -> parts.Html:
    if verdict.is_green:
        return parts.point(f"Step {step} is green: every test ran and passed.", "good")
    if verdict.exit_code == 0:
        return parts.point(f"Step {step} is red. The exit code is 0, but not every test ran and passed.", "bad")
    if verdict.exit_code is None:
        return parts.point(f"Step {step} is red. The tests did not come to an end.", "bad")
    return parts.point(f"Step {step} is red{', before any change' if step == 0 else ''}.", "bad")


def _marked(line: str) -> object:
    if line.startswith("--- "):
        return line.removeprefix("--- ")
    return parts.mark(line, "info" if line[0] == "+" else "quiet") if line.startswith(("+", "-")) else line
