"""What a class's nbgrader_config.py calls, so that an upgrade of the course needs no edit there."""

from typing import TYPE_CHECKING

from grader.classroom.folder import put_scripts_on_path
from grader.classroom.grading.validating import keep_validate_from_students_work
from grader.classroom.pages.formgrader import escape_formgrader_pages

if TYPE_CHECKING:
    from traitlets.config import Config


def use_course_engine(config: "Config") -> None:
    put_scripts_on_path()
    keep_validate_from_students_work()
    escape_formgrader_pages()
    config.CourseDirectory.ignore.append("my_answers")  # Running a notebook in source/ keeps its answers there.
    config.Autograde.exporter_class = "grader.classroom.grading.autograde.CourseAutograde"
    config.Autograde.pre_convert_hook = "grader.classroom.grading.autograde.accept_any_file_name"
    config.GenerateFeedback.exporter_class = "grader.classroom.grading.autograde.CourseFeedback"
    config.ExportApp.plugin_class = "grader.classroom.lms.exporting.nbgrader_plugin.CourseExport"
