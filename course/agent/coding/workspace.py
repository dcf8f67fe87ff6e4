"""A folder as an agent's world. Programs run on a copy of it, so all that changes it goes through `Folder.write`."""

import codecs
import contextlib
import hashlib
import inspect
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from course.agent.coding import processes, pytest_runner
from course.agent.coding.folder import Files, Folder, changed, diff
from course.agent.coding.parts import CodingParts
from course.agent.printable import printable
from course.agent.toolbox import Toolbox, as_move, call_in
from course.errors import CourseError

GREEN, RED = "The tests pass", "The tests do not pass"
REPORT_CHARACTERS = 2_000
PAGE_CHARACTERS = 7_000  # Under the boundary's own cut, which would not say where to go on.
NO_SANDBOX = "There is no sandbox here, so this code will run with your own access to files and the network."


@dataclass(frozen=True)
class Verdict:
    """One run of the tests."""

    files: Files = field(repr=False)
    exit_code: int | None
    outcomes: list[str]
    is_green: bool
    report: str


def ask_the_person(question: str) -> bool:
    try:
        return input(f"{printable(question)} [y/N] ").strip().lower() in ("y", "yes")
    except (EOFError, NotImplementedError):  # Nobody is there. A kernel with no front end raises the second.
        return False


class Workspace:
    """Where there is no sandbox, `agrees(question)` is shown the changes before they first run."""

    def __init__(
        self,
        parts: CodingParts,
        folder: str | os.PathLike[str],
        seconds: float = 30,
        agrees: Callable[[str], bool] = ask_the_person,
    ) -> None:
        if not (root := Path(folder).expanduser()).is_dir():
            raise CourseError(f"There is no folder {root}. Name the folder that holds the code and its tests.")
        self.folder, self.seconds = Folder(root, parts.confine), seconds
        self.has_sandbox = processes.has_sandbox()
        try:
            self.first_files = self.folder.snapshot()
        except (ValueError, OSError) as error:
            raise CourseError(f"{root} cannot be a workspace. {error}") from None
        self.verdicts: list[Verdict] = []
        self._parts, self._agrees = parts, agrees
        self._agreed: Files | None = None  # An earlier agent may have written what is there now.

    @classmethod
    def of(cls, parts: CodingParts, files: Mapping[str, str], seconds: float = 10) -> "Workspace":
        """In a temporary folder, which goes when the workspace does. The files are the caller's own, and trusted."""
        root = Path(tempfile.mkdtemp(prefix="workspace-"))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode("utf-8"))
        workspace = cls(parts, root, seconds)
        workspace._agreed = workspace.first_files
        weakref.finalize(workspace, shutil.rmtree, root, ignore_errors=True)
        return workspace

    @property
    def toolbox(self) -> Toolbox:
        reads: list[Callable[..., str]] = [self.list_files, self.read_file, self.run_tests]
        writes: list[Callable[..., str]] = [self.write_file, self.edit_file, self.run_bash]
        return Toolbox.of(reads=reads, writes=writes, apply=self.apply, describe=self._describe, idempotent=False)

    def list_files(self) -> str:
        """List the project's files."""
        return "\n".join(self.folder.names()) or "There are no files."

    def read_file(self, path: str, first_line: int = 1) -> str:
        """Read a text file."""
        start = max(first_line, 1)
        text = "\n".join(self.folder.read(path).split("\n")[start - 1 :])
        if len(text) <= PAGE_CHARACTERS:
            return f"{path}, from line {start} to its end:\n{text}"
        page = text[:PAGE_CHARACTERS].rsplit("\n", 1)[0]
        following = start + page.count("\n") + 1
        return f"{path}, from line {start}:\n{page}\n[cut: go on with first_line={following}]"

    def run_tests(self) -> str:
        """Run the project's tests."""
        return self.test().report

    def write_file(self, path: str, text: str) -> str:
        """Create a file, or replace all of its text."""
        name = self.folder.writable(path).relative_to(self.folder.root).as_posix()
        return as_move("write_file", {"path": name, "text": text, "was": self._fingerprint(name)})

    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace a passage that occurs exactly once in a file."""
        text = self.folder.read(path)
        if (count := text.count(old)) != 1:
            raise ValueError(f"`old` must occur once in {path}, and occurs {count} times.")
        return self.write_file(path, text.replace(old, new))

    def run_bash(self, command: str) -> str:
        """Run a shell command in the project's folder. It may have no network."""
        if not shutil.which("bash"):
            raise ValueError("bash is not installed here.")
        return as_move("run_bash", {"command": command})

    def apply(self, move: str, key: str = "") -> str:
        """Makes a move that one of the three writing tools returned."""
        tool, it = call_in(move)
        if tool == "run_bash":
            return self._bash(it["command"])
        if self._fingerprint(it["path"]) != it["was"]:
            raise ValueError(f"{it['path']} has changed since this was proposed. Read it again.")
        self.folder.write(it["path"], self._encoded(it["path"], it["text"]))
        return f"Wrote {it['path']}."

    def test(self) -> Verdict:
        """Runs pytest on the files as they are now."""
        with self._copy() as copy:
            files, scratch = copy.snapshot(), copy.root.parent
            (scratch / "runner.py").write_text(inspect.getsource(pytest_runner), encoding="utf-8")
            (scratch / "pytest.ini").touch()  # Or pytest would look for settings further up.
            command = [processes.python(self.has_sandbox), "-B", "-u", "../runner.py", "../outcomes"]
            # Opened first, since the code could put a link in its place.
            with open(scratch / "outcomes", "w+b") as file:
                ending = self._run(command, copy, "the tests", must_ask=files != self._agreed)
                tests = _read_outcomes(file.read(10 * processes.OUTPUT_BYTES))
        outcomes = [outcome for outcome, _ in tests.values()]
        is_green = bool(self._parts.is_green(ending.exit_code, list(outcomes)))
        lines = [f"{GREEN if is_green else RED}: {outcomes.count('passed')} of {len(outcomes)} passed.", ending.stopped]
        failures = [f"{name} {it}: {why}".removesuffix(": ") for name, (it, why) in tests.items() if it != "passed"]
        details = "\n".join([*failures, ending.output.strip().strip(".FEsxX\n")]).strip()
        report = "\n".join(filter(None, [*lines, self._parts.keep_ends(details, REPORT_CHARACTERS)]))
        self.verdicts.append(Verdict(files, ending.exit_code, outcomes, is_green, report))
        return self.verdicts[-1]

    def verdict(self) -> Verdict:
        """The latest run's, if it was on these very files, and otherwise a new run's."""
        return self.verdicts[-1] if self.verdicts and self.verdicts[-1].files == self.folder.snapshot() else self.test()

    def _bash(self, command: str) -> str:
        with self._copy() as copy:
            before = copy.snapshot()
            ending = self._run(["bash", "-c", command], copy, f"`{command}`", must_ask=True)
            after = before if ending.stopped else copy.snapshot()
        notes = [self._bring_back(name, before, after) for name in changed(before, after)]
        head = f"{ending.stopped} No change is kept." if ending.stopped else f"Exit code {ending.exit_code}."
        cut = [self._parts.keep_ends(text, REPORT_CHARACTERS) for text in (ending.output.strip(), "\n".join(notes))]
        return "\n".join(filter(None, [head, *cut]))

    def _bring_back(self, name: str, before: Files, after: Files) -> str:
        try:
            if self.folder.content(name) != before.get(name):
                raise ValueError(f"someone else changed {name} meanwhile.")
            self.folder.write(name, after.get(name))
        except (ValueError, OSError) as refusal:
            return f"Not kept: {refusal}"
        return f"{'Wrote' if name in after else 'Deleted'} {name}."

    @contextlib.contextmanager
    def _copy(self) -> Iterator[Folder]:
        with tempfile.TemporaryDirectory(prefix="run-", ignore_cleanup_errors=True) as scratch:
            yield self.folder.copy_to(Path(scratch, "work"))

    def _run(self, command: list[str], copy: Folder, what: str, must_ask: bool) -> processes.Ending:
        if not self.has_sandbox and must_ask:
            files = copy.snapshot()
            changes = diff(self._agreed or self.first_files, files)
            if not self._agrees(f"{changes}\n{NO_SANDBOX}\nRun {what} on {self.folder.root}?".lstrip()):
                return processes.Ending("", None, "Not run: there is no sandbox, and the person did not agree.")
            self._agreed = files
        return processes.run(command, copy.root.parent, self.seconds, in_sandbox=self.has_sandbox)

    def _describe(self, move: str) -> str:
        tool, it = call_in(move)
        warning = "" if self.has_sandbox else f"{NO_SANDBOX}\n"
        if tool == "run_bash":
            return f"Command:\n{it['command']}\n{warning}Run it?"
        try:
            before = {it["path"]: self.folder.content(it["path"]) or b""}
        except (ValueError, OSError):  # The question must stay answerable. `apply` will give the reason.
            before = {}
        changes = diff(before, {it["path"]: it["text"].encode("utf-8", "replace")})
        return f"Change:\n{changes}\n{warning}Write {it['path']}, and run the tests?"

    def _fingerprint(self, name: str) -> str:
        return hashlib.sha256(self.folder.content(name) or b"").hexdigest()[:12]

    def _encoded(self, name: str, text: str) -> bytes:
        """With the old file's line ends and byte order mark, so that version control sees only the change."""
        old, new = self.folder.content(name) or b"", text.replace("\r\n", "\n").encode("utf-8")
        mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
        return mark + (new.replace(b"\n", b"\r\n") if b"\r\n" in old else new)


def _read_outcomes(data: bytes) -> dict[str, tuple[str, str]]:
    """Each test's last outcome and message, without those that the tests' own author left out."""
    tests = {}
    for line in data.splitlines():
        with contextlib.suppress(ValueError, TypeError):  # A run that is stopped may leave half a line.
            name, outcome, message = map(str, json.loads(line))
            tests[name] = outcome, message
    return {name: it for name, it in tests.items() if it[0] != "left out"}
