"""A student's result, as objects, JSON and feedback."""

import textwrap
from dataclasses import asdict, dataclass
from typing import Any, Self

#: The fault of every task when nothing that could be graded was handed in.
NO_CODE = "has no code to grade"


@dataclass(frozen=True)
class TaskResult:
    """The verdict on one task. `fault` names the kind of mistake in a few words."""

    passed: bool
    score: float
    max_score: float
    message: str
    fault: str | None = None


@dataclass(frozen=True)
class Result:
    """The verdicts on one submission. `notes` tell of lines and files that were left out."""

    student: str
    file: str
    tasks: dict[str, TaskResult]
    notes: tuple[str, ...] = ()
    id: str = ""
    late: bool = False

    @property
    def score(self) -> float:
        return sum(task.score for task in self.tasks.values())

    @property
    def max_score(self) -> float:
        return sum(task.max_score for task in self.tasks.values())

    @property
    def has_code(self) -> bool:
        return any(task.fault != NO_CODE for task in self.tasks.values())

    def to_dict(self) -> dict[str, Any]:
        """One entry of what `surrogate grade --json` prints."""
        head = {"student": self.student, "file": self.file}
        return head | {"score": self.score, "max_score": self.max_score} | asdict(self)

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        tasks = {name: TaskResult(**task) for name, task in data["tasks"].items()}
        return cls(
            data["student"], data["file"], tasks, (*data["notes"],), data["id"], data["late"]
        )

    def feedback(self) -> str:
        """What the student reads: each task's points, and what is wrong with those that fail."""
        width = max(map(len, self.tasks))
        lines = []
        for name, task in self.tasks.items():
            verdict = "pass" if task.passed else "FAIL"
            lines.append(f"{verdict}  {name:<{width}}  {task.score:g}/{task.max_score:g}")
            if not task.passed:
                lines.append(textwrap.indent(task.message, " " * 6))
        if not self.has_code:
            lines = [next(iter(self.tasks.values())).message]
        notes = "\n".join(f"Note: {note}" for note in self.notes)
        total = f"{self.student}: {self.score:g} of {self.max_score:g} points"
        return "\n\n".join(filter(None, ["\n".join(lines), notes, total])) + "\n"
