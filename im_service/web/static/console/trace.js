// A pipeline's reply, with each stage's time and candidates.
import { h } from "../shared/dom.js";
import { t } from "../shared/page.js";
import { pill, row } from "./parts.js";

const OUTCOMES = { answer: [t("Answered"), "good"], clarify: [t("Asked back"), "warn"], no_answer: [t("No answer"), "warn"] };

export const outcomePill = (outcome) => pill(...(OUTCOMES[outcome] ?? [outcome]));

function stageRow({ stage, ms, hits, skipped, error, ...rest }, longest) {
  const remark = error ?? skipped ?? (rest.decision ? `${rest.decision} ${rest.confidence}` : rest.query);
  const summary = h(
    "summary",
    h("code", stage),
    h(`span.grow.${error ? "danger" : "muted"}`, remark ?? hits?.[0]?.title ?? ""),
    h("progress", { max: longest, value: ms, "aria-hidden": true }),
    h("span.number", `${ms.toFixed(1)} ms`),
  );
  const candidates = hits?.map(({ title, score }) => h("li.row", h("span.grow", title), h("span.number", score.toFixed(3))));
  const more = Object.keys(rest).length > 0 && h("pre", JSON.stringify(rest, null, 1));
  return h("details", { open: stage === "fusion" }, summary, candidates ? h("ol", candidates) : more);
}

export const traceView = (trace) => h(".trace", trace.map((line) => stageRow(line, Math.max(0.01, ...trace.map(({ ms }) => ms)))));

export const replyView = (title, { outcome, answer, citations, trace }) =>
  h(
    ".stack",
    row(title && h("h3", title), outcomePill(outcome), citations.map((each) => h("span.muted", [each.title, each.source].filter(Boolean).join(" · ")))),
    h("p.bubble", answer),
    traceView(trace),
  );
