"""An evaluation's outcome for the terminal, as JUnit XML, and as one HTML file."""

import base64
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from jinja2 import Environment, FileSystemLoader
from pydantic import BaseModel, ValidationError

from evaluation.comparison import Comparison, Difference
from evaluation.metrics import Score, means_of
from pipelines.errors import ReplydeskError

_LISTED = 10


class Evaluation(BaseModel):
    name: str
    figures: dict[str, float | int]
    stage_ms: dict[str, float]
    scores: list[Score]
    comparison: Comparison | None = None
    ablation: dict[str, Comparison] = {}  # by the stage that was turned off

    @property
    def missed(self) -> list[Score]:
        return [score for score in self.scores if score.is_miss]


def read_saved(path: Path) -> Evaluation:
    try:
        return Evaluation.model_validate_json(path.read_bytes())
    except ValidationError:
        raise ReplydeskError(f"{path} was not written by `replydesk eval --save`.") from None


def described(each: Difference) -> str:
    return f"{each.before:.3f} -> {each.after:.3f}  [{each.low:+.3f}, {each.high:+.3f}]  {each.verdict}"


def comparison_lines(comparison: Comparison) -> Iterator[str]:
    yield from (f"{each.metric:22} {described(each)}" for each in comparison.differences)
    for title, changed in (("Worse", comparison.worse), ("Better", comparison.better)):
        if changed:
            yield f"{title} ({len(changed)}):"
            yield from (f"  {' '.join(each.question.split())[:100]}" for each in changed[:_LISTED])


def as_text(evaluation: Evaluation) -> str:
    lines = [evaluation.name, *(f"{name:22} {value}" for name, value in evaluation.figures.items())]
    lines.append(
        f"{'mean ms by stage':22} " + ", ".join(f"{s} {ms:.1f}" for s, ms in evaluation.stage_ms.items())
    )
    for stage, without in evaluation.ablation.items():
        lines += [
            "",
            f"Without {stage}:",
            *(f"{each.metric:22} {described(each)}" for each in without.differences),
        ]
    if comparison := evaluation.comparison:
        lines += [
            "",
            f"Compared on {comparison.cases} cases, with 95% intervals:",
            *comparison_lines(comparison),
        ]
        lines.append("This is a regression." if comparison.regressions else "No regression.")
    return "\n".join(lines)


def as_junit(evaluation: Evaluation) -> bytes:
    """A test for each compared metric, or with no comparison for each case: what fails is what matters."""
    tests: list[tuple[str, str]]  # each name, and why it failed
    if comparison := evaluation.comparison:
        tests = [
            (each.metric, described(each) * (each.verdict == "worse")) for each in comparison.differences
        ]
    else:
        tests = [(s.question, f"The reply was: {s.answer}" * s.is_miss) for s in evaluation.scores]
    failures = sum(bool(failure) for _, failure in tests)
    suite = ElementTree.Element(
        "testsuite", name=evaluation.name, tests=str(len(tests)), failures=str(failures)
    )
    for name, failure in tests:
        test = ElementTree.SubElement(suite, "testcase", classname=evaluation.name, name=_printable(name))
        if failure:
            ElementTree.SubElement(test, "failure", message=_printable(failure))
    xml: bytes = ElementTree.tostring(suite, "utf-8", xml_declaration=True)
    return xml


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_html(evaluation: Evaluation) -> str:
    from evaluation.plots import plot  # slow to import

    def bars(labels: list[str], **series: list[float]) -> str:
        rounded = {name: [round(value, 3) for value in values] for name, values in series.items()}
        svg = plot(labels, rounded, as_bars=True, legend=len(series) > 1)
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"

    if comparison := evaluation.comparison:
        found = comparison.differences
        quality = bars(
            [d.metric for d in found], before=[d.before for d in found], after=[d.after for d in found]
        )
    else:
        means = means_of(evaluation.scores)
        quality = bars(list(means), score=list(means.values()))
    times = bars(list(evaluation.stage_ms), ms=list(evaluation.stage_ms.values()))
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template("report.html").render(evaluation=evaluation, quality=quality, times=times)
