import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { figures, loading, percent, row } from "../parts.js";
import { api } from "../staff_api.js";
import { chart, lastDays, periodPicker } from "./charts.js";

const duration = (ms) => (ms < 90000 ? t("{} s", (ms / 1000).toFixed(ms < 10000 ? 2 : 0)) : t("{} min", Math.round(ms / 60000)));

export function overviewPage() {
  const period = periodPicker(() => report.reload());
  const report = loading(async () => {
    const asked = lastDays(Number(period.value));
    const { summary, trend } = await api.get("/analytics", { from: asked[0] });
    // The shop's day may be ahead of this browser's.
    const days = [...new Set([...asked, ...trend.map(({ date }) => date)])];
    const daily = (name) => days.map((day) => trend.find(({ date }) => date === day)?.[name] ?? 0);
    const labels = days.map((day) => day.slice(5));
    const charts = await Promise.all([
      chart(t("Conversations"), labels, { [t("Conversations")]: daily("sessions"), [t("Hand-offs")]: daily("to_human") }),
      chart(t("The AI's replies"), labels, { [t("Replies")]: daily("ai_replies"), [t("From the knowledge")]: daily("rag_hits"), [t("Failed")]: daily("ai_failed") }),
    ]);
    const headline = figures([
      [t("Conversations"), summary.sessions],
      [t("Settled by the AI"), summary.closes ? percent(summary.ai_settled_share) : "–"],
      [t("Hand-offs"), summary.to_human],
      [t("First reply"), duration(summary.avg_first_reply_ms)],
      [t("Queue wait"), duration(summary.avg_queue_wait_ms)],
      [t("Rating"), summary.ratings ? `${summary.avg_rating.toFixed(1)} / 5` : "–"],
    ]);
    return [headline, h(".halves", charts)];
  });
  return [row(period), report];
}
