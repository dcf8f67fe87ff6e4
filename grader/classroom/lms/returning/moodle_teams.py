"""Moodle names a team's file by its group's number, and some versions read that back as a participant's.

No name is safe in every version, so a team whose number is an outsider's stays out of the zip.
"""

import re
from collections.abc import Sequence

from course.errors import CourseError
from grader.classroom.folder import ClassFolder
from grader.classroom.lms.exporting.history import History
from grader.classroom.lms.exporting.marks import Mark, some
from grader.classroom.lms.grade_files.roster import Person, Roster
from grader.classroom.lms.records import load_ledger

_UNLIKE_A_PERSON = re.compile(r"^[!-~]+$|\b\d{1,3}$|\b(?:the|team|group|gruppe|groupe|grupo|équipe|equipo)\b", re.I)


def misread_by_moodle(folder: ClassFolder, lesson: str, marks: Sequence[Mark]) -> dict[str, str]:
    """By folder, why its page could reach somebody else."""
    numbered = [mark for mark in marks if mark.system == "moodle" and mark.key.isdigit()]
    rows = [person for roster in load_ledger(folder, lesson).rosters() for person in roster.people] if numbered else []
    people = {one.key: one for one in rows if one.system == "moodle"} | History(folder, lesson).participants
    if not people and (doubtful := [one for one in numbered if one.members or _UNLIKE_A_PERSON.search(one.lms_name)]):
        raise CourseError(
            f"Nothing was returned: these may be teams, whose pages some versions of Moodle give to other students: "
            f"{some(doubtful)}. Run `grader export {lesson} --template` on the grading worksheet first, which says "
            "who is who. Or take pages to send yourself, with --system folder."
        )
    roster = Roster(people.values())
    return {
        mark.student: f"{mark.label} is left out of the zip: its number, {mark.key}, is also that of a participant "
        "outside the team, and some versions of Moodle would give the page to them."
        for mark in numbered
        if mark.key in people and _is_an_outsider(people[mark.key], mark, roster)
    }


def _is_an_outsider(participant: Person, mark: Mark, roster: Roster[Person]) -> bool:
    if team := roster.team(mark.lms_name):
        return participant not in team
    return not participant.could_be(mark.lms_name)  # A team may have been renamed since its download.
