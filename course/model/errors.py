"""Errors in what was asked of the model. The endpoint turns them into OpenAI's error objects."""

from http import HTTPStatus

from course.errors import CourseError


class RequestError(CourseError):
    code: str | None = None

    def __init__(self, message: str, param: str | None = None, status: HTTPStatus = HTTPStatus.BAD_REQUEST) -> None:
        super().__init__(message)
        self.param, self.status = param, status


class ContextError(RequestError):
    code = "context_length_exceeded"

    def __init__(self, message: str) -> None:
        super().__init__(message, "messages")
