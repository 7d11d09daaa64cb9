import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { empty, panel, row, table } from "../parts.js";
import { api } from "../staff_api.js";

/** `series` maps each name to its values, one for each label. The same figures follow as a table. */
export async function chart(title, labels, series) {
  const names = Object.keys(series);
  if (!labels.length) return panel(title, null, empty(t("Nothing here yet.")));
  const src = URL.createObjectURL(await api.post("/chart", { labels, series: Object.values(series) }));
  const image = h("img.chart", { src, alt: title, onload: () => URL.revokeObjectURL(src) });
  const numbers = table([t("Day"), ...names], labels.map((label, place) => [label, ...names.map((name) => series[name][place])]));
  const legend = row(names.map((name, place) => h(`span.legend.series${place}`, name)));
  return panel(title, null, legend, image, h("details", h("summary.muted", t("As a table")), numbers));
}

export function periodPicker(onchange) {
  const options = [7, 30, 90].map((days) => h("option", { value: days }, t("Last {} days", days)));
  return h("select", { "aria-label": t("Period"), onchange }, options);
}

export const lastDays = (count) =>
  Array.from({ length: count }, (_, place) => new Date(Date.now() - (count - 1 - place) * 86400000).toLocaleDateString("sv"));
