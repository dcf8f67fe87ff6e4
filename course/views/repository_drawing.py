"""A repository's commits, newest first, each beside its tree and what the tests said about that very tree."""

from dataclasses import dataclass

from course.views import parts
from course.worlds.repository.project import Project
from course.worlds.repository.world import Repository

_WIDTH, _LINE = 540, 42
_LANES = {True: 16, False: 44}  # By whether a commit is on main's own line.


@dataclass(frozen=True)
class _Commit:
    id: str
    parents: list[str]
    tree: str
    subject: str
    branches: str = ""


def repository_picture(project: Project, repo: Repository) -> parts.Html:
    log = project.git("log", "--branches", "--topo-order", "--format=%H|%P|%T|%D|%s")
    fields = [line.split("|", 4) for line in log.splitlines()]
    commits = [_Commit(id, parents.split(), tree[:7], subject, names) for id, parents, tree, names, subject in fields]
    here = next(commit for commit in commits if commit.branches.startswith("HEAD"))
    on_main = set(project.git("rev-list", "--first-parent", "main").split())
    if status := repo.status:
        changes = ", ".join(map(_change, status))
        commits.insert(0, here := _Commit("", [here.id], repo.tree, "Not committed yet", changes))
        on_main |= {""} if repo.branch == "main" else set()
    places = {commit.id: (_LANES[commit.id in on_main], _LINE * (row + 0.5)) for row, commit in enumerate(commits)}
    results = {run["before"]: run["passed"] for run in repo.runs}
    shapes = [f'<rect y="{places[here.id][1] - _LINE / 2:g}" width="{_WIDTH}" height="{_LINE}" rx="5" fill="#8883"/>']
    shapes += [_link(places[commit.id], places[parent], commit) for commit in commits for parent in commit.parents]
    shapes += [_row(commit, *places[commit.id], commit is here, results.get(commit.tree)) for commit in commits]
    alt = f"The commits, newest first. The files are now tree {here.tree}: {_tested(results.get(here.tree))[0]}."
    box, look = f"0 0 {_WIDTH} {_LINE * len(commits)}", f"display:block;width:100%;max-width:{_WIDTH}px;margin:6px 0"
    return parts.Html(f'<svg role="img" aria-label="{alt}" viewBox="{box}" style="{look}">{"".join(shapes)}</svg>')


def _change(line: str) -> str:
    places = [name for name, code in zip(("staged", "unstaged"), line.replace("??", " ?"), strict=False) if code != " "]
    return f"{line[3:]} is {' and '.join(places)}"


def _tested(passed: bool | None) -> tuple[str, str]:
    if passed is None:
        return "not tested", parts.COLOURS["quiet"]
    return ("✓ green", parts.COLOURS["good"]) if passed else ("✗ red", parts.COLOURS["bad"])


def _link(child: tuple[float, float], parent: tuple[float, float], commit: _Commit) -> str:
    """It runs down the outer of the two lanes, so that it passes through no other commit."""
    lane, bend = max(child[0], parent[0]), _LINE / 2
    line = f"M{child[0]:g} {child[1]:g}L{lane:g} {child[1] + bend:g}V{parent[1] - bend:g}L{parent[0]:g} {parent[1]:g}"
    dashes = "none" if commit.id else "4 4"
    return f'<path d="{line}" fill="none" stroke="#888" stroke-width="2.5" stroke-dasharray="{dashes}"/>'


def _row(commit: _Commit, x: float, y: float, here: bool, passed: bool | None) -> str:
    words, colour = _tested(passed)
    names = commit.branches.replace("HEAD -> ", "")
    below = " · ".join(filter(None, ["you are here" * here, f"branch {names}" if names and commit.id else names]))
    return (
        f'<circle cx="{x:g}" cy="{y:g}" r="7" fill="{parts.COLOURS["info"] if commit.id else "#888"}"/>'
        + _text(66, y - 2 if below else y + 5, commit.subject, 'font-size="14"')
        + _text(66, y + 14, below, 'font-size="12" font-weight="600"')
        + _text(338, y + 5, f"tree {commit.tree}", 'font-size="13" font-family="monospace"')
        + f'<rect x="446" y="{y - 12:g}" width="88" height="24" rx="5" fill="{colour}40"/>'
        + _text(490, y + 5, words, 'font-size="13" text-anchor="middle"')
    )


def _text(x: float, y: float, words: str, look: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" fill="currentColor" {look}>{parts.text(words)}</text>'
