"""Charts as SVG, in colours that read on a light page and on a dark one."""

from collections.abc import Mapping, Sequence

import pygal
from pygal.style import Style

_GREY = "#7d8696"
_STYLE = Style(
    colors=("#3b76f0", "#e8930c", "#d6457a"),
    **dict.fromkeys(("background", "plot_background"), "transparent"),
    **dict.fromkeys(("foreground", "foreground_strong", "foreground_subtle"), _GREY),
    **dict.fromkeys(("guide_stroke_color", "major_guide_stroke_color"), "#7d869633"),
    **dict.fromkeys(("label_font_size", "major_label_font_size", "legend_font_size"), 13),
    font_family="sans-serif",
    opacity=1,
    stroke_width=2.5,
)
_LABELS_SHOWN = 7


def plot(
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    as_bars: bool = False,
    legend: bool = True,
) -> str:
    chart = (pygal.HorizontalBar if as_bars else pygal.Line)(
        style=_STYLE,
        width=560,
        height=60 + 18 * len(labels) * len(series) if as_bars else 260,
        margin=12,
        margin_right=28,
        js=[],  # it would else load its tooltips from a CDN
        show_legend=legend,
        legend_at_bottom=True,
        include_x_axis=True,
        max_scale=5,
        min_scale=2,
        truncate_label=-1,
        truncate_legend=-1,
        show_minor_x_labels=as_bars,
        x_labels_major_count=None if as_bars else _LABELS_SHOWN,
        disable_xml_declaration=True,
    )
    chart.x_labels = list(labels)
    for name, values in series.items():
        chart.add(name, list(values))
    return str(chart.render(is_unicode=True))
