import re

import pytest

from grader.classroom.grading.result import OwnCell, Result, save_result
from grader.classroom.handout import Handout
from grader.classroom.pages.mistakes import Failure, MistakeFinder
from grader.engine.verdict import Verdict
from tests.classroom.handing_in import (
    LESSON,
    hand_in,
    mark_by_hand,
    released,
    set_points,
    solved,
    store_as_passed,
    text_of,
)
from tests.classroom.test_own_exercises import MEAN, add_to_lesson, answer_cell, tests_cell


def store(folder, student, *verdicts, reason=""):
    folder.submitted(student, LESSON).mkdir(parents=True)
    save_result(folder.result_file(student, LESSON), Result(student, LESSON, 6, verdicts, reason))


def passed(name):
    return Verdict(name, "passed", 3, 3)


def failed(name, rule, message):
    return Verdict(name, "failed", 0, 3, message, rule)


def test_the_report(grader, folder):
    assert "grader grade" in grader("report", status=1)
    store(folder, "student_a", passed("softmax"), passed("top_p"))
    store(folder, "student_b", passed("softmax"), failed("top_p", "Cross p.", "Rare."))
    store(folder, "student_c", passed("softmax"), failed("top_p", "Cross p.", "<script>0.45</script>"))
    store(
        folder,
        "student_d",
        Verdict("softmax", "not_attempted", 0, 3),
        failed("top_p", "Cross p.", "<script>0.5</script>"),
    )
    store(folder, "student_e", reason="Cut off.")
    grader("report")
    html = (folder.root / "report.html").read_text(encoding="utf-8")
    text = text_of(html)
    assert "4 graded. Median 3 and mean 3.0, out of 6. Left out: 1 to review." in text
    assert "Points Students 6 1 3 2 0 1" in text
    assert re.search(r"top_p 25% 3 0 Most common mistake \(2 of 3\): <script>.*Cross p\. softmax 75% 0 1$", text)
    assert not re.search(r"<script|src=|https?:|student_|Rare", html)


def test_several_lessons_get_an_overview(grader, folder, monkeypatch):
    monkeypatch.setattr("grader.classroom.folder.lesson_names", lambda: [LESSON, "02_other", "03_ungraded"])
    store(folder, "ada", passed("softmax"), failed("top_p", "Rule.", "Message."))
    folder.submitted("ada", "02_other").mkdir()
    save_result(folder.result_file("ada", "02_other"), Result("ada", "02_other", 3, (passed("render"),)))
    grader("report", "-o", "term.html")
    text = text_of((folder.root / "term.html").read_text(encoding="utf-8"))
    assert f"Hardest {LESSON} 1 50% top_p 02_other 1 100% render" in text
    assert "03_ungraded" not in text


def test_work_that_was_reviewed_is_no_longer_to_review(grader, folder):
    for student in ("ada", "bo"):
        hand_in(folder, student, "{")
    grader("grade", 1)
    for name in Handout(folder.release(LESSON), LESSON).worth:
        mark_by_hand(folder, "ada", name, 1)
    grader("report")
    text = text_of((folder.root / "report.html").read_text(encoding="utf-8"))
    assert "Left out: 1 to review and 1 reviewed and marked by hand." in text


def reported(folder):
    return text_of((folder.root / "report.html").read_text(encoding="utf-8"))


def most_common(*messages, code=""):
    failures = []
    for number, message in enumerate(messages):
        result = Result(f"ab{number}2cd", LESSON, 3, cells=(OwnCell("code", code),))
        failures.append(Failure.of(failed("top_p", message, message), result, "Ada Lovelace"))
    mistake = MistakeFinder(None).most_common(failures)
    assert not mistake.rule
    return mistake.count, mistake.message


def test_code_in_a_message_is_shown_as_code_and_a_crash_is_not_put_down_to_a_rule(grader, folder):
    crash = failed("softmax", "The first case's rule.", "It raised NameError.")
    store(folder, "ada", crash, failed("top_p", "Rule.", "Keep `a < b`."))
    grader("report")
    html = (folder.root / "report.html").read_text(encoding="utf-8")
    assert "Keep <code>a &lt; b</code>." in html and "Rule." in html and "first case" not in html


def test_errors_are_one_mistake_only_if_they_say_the_same():
    keys = ["args", "parameters", "parameters", "parameters"]
    errors = [f"It raised KeyError: '{key}'. It was at: x{n} = call['{key}']" for n, key in enumerate(keys)]
    assert most_common(*errors) == (3, "It raised KeyError: 'parameters'.")
    errors = [f"It raised AttributeError: '{kind}' object has no attribute 'get'." for kind in ("str", "list", "list")]
    assert most_common(*errors) == (2, errors[1])


def test_no_students_values_stand_for_the_others():
    hints = ["They add up to 0.45, short of 0.6, at 'a'.", "Other.", "They add up to 0.5, short of 0.6, at 'b'."]
    assert most_common(*hints) == (2, "They add up to …, short of 0.6, at ….")


@pytest.mark.parametrize("times", [1, 3])
@pytest.mark.parametrize(
    "message, shown",
    [
        ("No such file: '/Users/zed.quill/My Work/data.json'.", "No such file: '…'."),
        (r"No such file: 'C:\\Users\\Zed Quill\\data.json'.", "No such file: '…'."),
        ("/home/zq/notes.txt not found.", "… not found."),
        ("No such file: 'Users/zq/notes.txt'.", "No such file: '…'."),
        ("ask zq@example.org now", "ask … now"),
        ("name 'ada_helper' is not defined", "name '…' is not defined"),
        ("No module named 'alovelace2'.", "No module named '…'."),
        ("written by Ada LOVELACE, AB02CD", "written by …, …"),
        ("bad. It was at: open('/Users/zq/x')  # Zed", "bad."),
        (
            "unsupported operand type(s) for /: 'list' and 'int'.",
            "unsupported operand type(s) for /: 'list' and 'int'.",
        ),
    ],
)
def test_a_mistake_names_nobody(message, shown, times):
    assert most_common(*[f"It raised OSError: {message}"] * times) == (times, f"It raised OSError: {shown}")


def test_what_one_student_alone_wrote_is_left_out():
    code = 'raise ValueError("Zed Quill")'
    assert most_common("It raised ValueError: Zed Quill.", code=code) == (1, "It raised ValueError: ….")


def test_each_assert_of_a_test_cell_is_a_mistake_of_its_own(grader, folder):
    asserts = "assert mean([1, 3]) == 2\nassert mean([2, 4]) == 3"
    add_to_lesson(folder, answer_cell("cell-60382cf27d23db6d", MEAN), tests_cell("cell-0123456789abcdef", asserts, 2))
    grader("release", 1)
    for number, value in enumerate(["0", "2", "2.0", "1 + 1"]):
        hand_in(folder, f"s{number}", released(folder, **{"cell-60382cf27d23db6d": f"def mean(xs): return {value}"}))
    grader("grade", 1)
    grader("report")
    assert re.search(r"mean 0% 4 0 Most common mistake \(3 of 4\): [^[]*assert mean\(\[2, 4\]\) == 3", reported(folder))
    assert "cell-" not in reported(folder) + text_of(folder.feedback("s0", LESSON).read_text(encoding="utf-8"))


def test_figures_that_no_longer_hold_are_left_out_and_it_says_so(grader, folder):
    store_as_passed(folder, {"ada": solved(), "bo": solved()})
    assert "left out" not in grader("report")
    hand_in(folder, "bo", solved(softmax="pass"))
    hand_in(folder, "cy", solved())
    left_out = "1 not graded yet and 1 whose work has changed since it was graded."
    assert f"{left_out} Run `grader grade {LESSON}`" in grader("report")
    assert "1 graded." in reported(folder) and left_out in reported(folder)
    set_points(folder, "check_softmax", 5)
    grader("release", 1)
    assert "1 graded with earlier points" in grader("report") and "Median" not in reported(folder)
