from .questions import HANDBOOK as HANDBOOK, QUESTIONS as QUESTIONS
