import { h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { figures, paged, panel, percent, pill } from "../parts.js";
import { api } from "../staff_api.js";

function verdict({ source, rating, faithfulness, relevance }) {
  if (source === "auto") return pill(t("Faithful {} · relevant {}", faithfulness, relevance));
  return rating > 0 ? pill(t("Helpful"), "good") : pill(t("Not helpful"), "warn");
}

export async function feedbackPage() {
  const { user, auto } = await api.get("/feedback/stats");
  const cellsOf = (given) => [
    [h("strong", given.query), h("p.muted.clamp", given.answer), h("p", given.comment)],
    verdict(given),
    h("a", { href: `#inbox/${given.session_id}` }, when(given.created_at)),
  ];
  return [
    figures([
      [t("Rated by shoppers"), user?.count ?? 0],
      [t("Helpful"), user ? percent((user.avg_rating + 1) / 2) : "–"],
      [t("Faithfulness"), auto?.avg_faith?.toFixed(1) ?? "–"],
      [t("Relevance"), auto?.avg_relevance?.toFixed(1) ?? "–"],
    ]),
    panel(t("Feedback"), null, paged((page) => api.get("/feedback", { page }), [t("Question"), t("Rating"), t("Time")], cellsOf)),
  ];
}
