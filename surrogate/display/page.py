"""Reports as one web page, which needs no network and runs no script."""

from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes

from surrogate.display.plots.curves import read_curves
from surrogate.display.plots.losses import draw_psi, plot_losses, plot_subdifferential, psi_samples
from surrogate.display.plots.picture import render
from surrogate.display.plots.witnesses import plot_witness, shown_properties
from surrogate.display.tables import heading, values
from surrogate.errors import SurrogateError
from surrogate.theory.markup import table, title
from surrogate.theory.report import Report

SIZE = (4.4, 3.3)
"""Small enough that the text of a plot can be read at the width of a phone."""
MOST_TOGETHER = 8
"""More curves than this in one plot cannot be told apart."""
MEANINGS = {
    "continuous": "φ is continuous at every m.",
    "differentiable": "φ has a finite derivative at every m.",
    "convex": "No point of the graph lies above a chord.",
    "strictly_convex": "Between its ends, every chord lies strictly above the graph.",
    "nonincreasing": "φ(a) ≥ φ(b) whenever a < b.",
    "nonnegative": "φ(m) ≥ 0 at every m.",
    "upper_bounds_zero_one": "φ ≥ 1 for m ≤ 0 and φ ≥ 0 for m > 0, with no rescaling.",
    "reaches_zero": "φ(m) = 0 at some finite m.",
    "penalizes_correct_far_points": "φ(a) < φ(b) for some 0 < a < b.",
    "bounded": "φ is bounded above and below.",
    "lipschitz": "|φ(a) − φ(b)| ≤ L·|a − b| for some L.",
    "smooth": "φ is differentiable, and |φ′(a) − φ′(b)| ≤ L·|a − b| for some L.",
    "calibrated": "Classification-calibrated: at every η = P(Y = +1) other than 1/2, scores of "
    "the wrong sign cannot come arbitrarily close to the least risk η·φ(a) + (1 − η)·φ(−a).",
    "strongly_convex": "φ − μm²/2 is convex for some μ > 0.",
    "twice_differentiable": "φ has a finite second derivative at every m.",
    "locally_lipschitz": "φ is Lipschitz on every bounded interval.",
    "bounded_below": "φ has a finite infimum.",
    "attains_minimum": "φ takes its least value at some finite m.",
    "clippable": "For some M > 0, clipping a score to [−M, M] never raises the loss.",
    "symmetric": "φ(m) + φ(−m) is constant.",
    "recovers_probabilities": "Every η in (0, 1) has a best score, and no score is best for two.",
}


class Plot(NamedTuple):
    """A picture as the address of an image, or no address and a caption that says why."""

    source: str | None
    caption: str


def page(reports: Sequence[Report], names: Sequence[str]) -> str:
    """The verdicts on the properties named, with formulas, reasons, witnesses and plots.

    >>> from surrogate.theory.report import check
    >>> page([check("hinge")], ["convex"]).splitlines()[0]
    '<!DOCTYPE html>'
    """
    constants = [values(report, names) for report in reports]
    several = len(reports) > 1
    overview = several and sum(3 if r.loss.parameters else 1 for r in reports) <= MOST_TOGETHER
    sections = [
        {
            "title": title(report.loss, number if several else None),
            "table": table([report], names, [rows]),
            "plots": [*(() if overview else _plots([report])), *_close_ups(report, names)],
        }
        for number, (report, rows) in enumerate(zip(reports, constants, strict=True), 1)
    ]
    templates = Environment(
        loader=PackageLoader("surrogate.display", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("page.html").render(
        title=f"{len(reports)} margin losses" if several else heading(reports[0]),
        comparison=table(reports, names, constants) if several else None,
        overview=list(_plots(reports)) if overview else [],
        sections=sections,
        meanings={name: MEANINGS[name] for name in names if name in MEANINGS},
    )


def _plots(reports: Sequence[Report]) -> Iterator[Plot]:
    try:
        curves = read_curves(reports)
    except SurrogateError as error:
        yield Plot(None, str(error))
        return
    some = any(report.loss.parameters for report in reports)
    note = " Parameters are set to a few allowed values." if some else ""
    yield _plot(partial(plot_losses, reports), "The loss against the 0/1 step." + note)
    yield _plot(
        partial(plot_subdifferential, reports), "The slopes, with an interval at a convex kink."
    )
    drawable = {}
    for index, curve in enumerate(curves):  # A loss with no transform must not cost others theirs.
        try:
            psi_samples(curve.loss)
            drawable[index] = curve
        except SurrogateError as error:
            yield Plot(None, f"No ψ-transform is drawn for {curve.loss}. Cause: {error}")
    if drawable:
        caption = "The ψ-transform: the excess φ-risk is at least ψ of the excess 0/1 risk."
        yield _plot(partial(draw_psi, drawable), caption)


def _close_ups(report: Report, names: Sequence[str]) -> Iterator[Plot]:
    for name in shown_properties(report):
        if name in names:
            caption = f"The witness against {name}: {report[name].reason}."
            yield _plot(partial(plot_witness, report, name), caption)


def _plot(draw: Callable[..., Axes], caption: str) -> Plot:
    try:
        svg = render(lambda figure: draw(ax=figure.add_subplot()), ".svg", SIZE)
    except SurrogateError as error:
        return Plot(None, f"A plot is not drawn. Cause: {error}")
    return Plot(f"data:image/svg+xml;base64,{b64encode(svg).decode()}", caption)
