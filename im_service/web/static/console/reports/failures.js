import { h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { button, paged, panel, pill, row } from "../parts.js";
import { api, can } from "../staff_api.js";

const KINDS = { turn: t("Question"), tool: t("Look-up"), delivery: t("Not delivered"), intake: t("Not received"), judge: t("Grading") };

export function failuresPage() {
  const then = (done) => done.then(() => list.reload());
  const cellsOf = ({ id, kind, text, error, session_id, created_at }) => [
    [h("p.clamp", text), h("p.danger", error)],
    pill(KINDS[kind], "warn"),
    session_id ? h("a", { href: `#inbox/${session_id}` }, when(created_at)) : when(created_at),
    can("im:reply") &&
      row(button(t("Try again"), () => then(api.post(`/dead-letters/${id}/replay`)), "link"), button(t("Dismiss"), () => then(api.delete(`/dead-letters/${id}`)), "link")),
  ];
  const list = paged((page) => api.get("/dead-letters", { page }), [t("Text"), t("State"), t("Time"), ""], cellsOf, t("Nothing has failed."));
  return panel(t("Dead letters"), null, list);
}
