"""Course assignments, graded by properties."""

from surrogate.course.assignment import Assignment, Fault, load_assignment
from surrogate.course.batch import grade
from surrogate.course.folder import folder_tests
from surrogate.course.reports import common_faults, gradebook
from surrogate.course.results import Result, TaskResult
from surrogate.course.submissions import Submission, find_submissions

__all__ = [
    "Assignment",
    "Fault",
    "Result",
    "Submission",
    "TaskResult",
    "common_faults",
    "find_submissions",
    "folder_tests",
    "grade",
    "gradebook",
    "load_assignment",
]
