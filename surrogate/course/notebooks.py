"""The Python in a Jupyter notebook."""

import ast
import re
import warnings

from surrogate.errors import SurrogateError

# Cell magics whose body is Python. The body of any other, such as %%bash, is not.
_PYTHON_CELL = re.compile(r"%%(time|timeit|capture|prun|writefile|file)\b.*")
_TIMED = re.compile(r"^(\s*)%time +", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)(?:(?:\w+ *= *)?(?:%[a-z]|![^=]|\?).*|[\w.]+\?\??)$", re.MULTILINE)


def code_cells(text: str) -> tuple[tuple[str, str], ...]:
    """Each code cell's label and source, in order, with IPython's own syntax taken out."""
    import nbformat

    try:
        cells = nbformat.convert(nbformat.reader.reads(text), 4).cells
        code = {n: str(cell.source) for n, cell in enumerate(cells, 1) if cell.cell_type == "code"}
    except Exception as error:  # nbformat raises many types on a damaged file.
        raise SurrogateError("is not a valid notebook; save it again from Jupyter") from error
    return tuple((f"cell {n}", without_magics(source)) for n, source in code.items())


def without_magics(cell: str) -> str:
    """A cell as plain Python, with its lines where they were.

    >>> print(without_magics("%matplotlib inline\\n%time x = 7 % 2"))
    pass
    x = 7 % 2
    """
    cell = cell.replace("\r\n", "\n")
    if cell.lstrip().startswith("%%"):
        if not _PYTHON_CELL.match(cell.lstrip()):
            return ""
        cell = _PYTHON_CELL.sub("", cell, count=1)
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(cell)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _MAGIC.sub(r"\1pass", _TIMED.sub(r"\1", cell))
    return cell
