import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { button, confirming, field, figures, formDialog, paged, panel, percent, pill, table } from "../parts.js";
import { api } from "../staff_api.js";

const METRICS = {
  answered_rightly: t("Answered rightly"),
  answered_wrongly: t("Answered wrongly"),
  abstained: t("Not answered"),
  unanswerable_answered: t("Answered, but must not be"),
};

const expected = ({ entry, phrase }) => (entry.length || phrase ? [entry.join(" | "), phrase && `“${phrase}”`].join(" ") : pill(t("Must not be answered")));

export function casesPage() {
  const outcome = h(".stack", { role: "status" });
  const remove = ({ id }) => confirming(t("Delete"), t("This cannot be undone."), () => api.delete(`/cases/${id}`).then(() => list.reload()));
  const cellsOf = (stored) => [stored.case.question, h("p.muted", expected(stored.case)), remove(stored)];
  const list = paged((page) => api.get("/cases", { page }), [t("Question"), t("Expected"), ""], cellsOf);

  function add() {
    const fields = [
      field(t("Question"), "question", { required: true }),
      field(t("The answer must contain"), "phrase", { hint: t("Leave it empty if the AI must not answer.") }),
    ];
    formDialog(t("New test case"), fields, ({ question, phrase }) =>
      api.post("/cases", phrase ? { question, phrase } : { question, must_not_answer: true }).then(() => list.reload(1)),
    );
  }

  async function run() {
    const found = await api.post("/cases/run");
    const missed = [
      ...found.missed.map(({ question, answer }) => [question, h("p.muted.clamp", answer)]),
      ...found.stale.map(({ question }) => [question, pill(t("Its entry is gone"), "warn")]),
    ];
    const shown = Object.keys(METRICS).filter((name) => name in found.figures);
    fill(outcome, figures(shown.map((name) => [METRICS[name], percent(found.figures[name])])), missed.length > 0 && panel(t("Missed"), null, table([t("Question"), t("Reply")], missed)));
    outcome.hidden = false;
  }

  outcome.hidden = true;
  const hint = h("p.muted", t("A pipeline that does worse on these is not published."));
  return [outcome, panel(t("Test cases"), [button(t("Run"), run), button(t("New test case"), add, "primary")], hint, list)];
}
