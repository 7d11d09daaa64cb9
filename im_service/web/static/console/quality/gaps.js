import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { entryFields } from "../knowledge/entries.js";
import { button, empty, formDialog, lines, panel, pill, row, toast } from "../parts.js";
import { api } from "../staff_api.js";

const CAUSES = { unanswered: t("No answer"), thumbs_down: t("Not helpful"), handed_off: t("Hand-offs") };

function gapView({ count, causes, questions, nearest, staff_replies }) {
  const boxes = questions.map((value) => h("input", { type: "checkbox", checked: true, value }));
  const ticked = () => boxes.filter((box) => box.checked && box.isConnected).map((box) => box.value);

  // What was left unticked stays, since it may belong to another entry.
  function done(reviewed, words) {
    boxes.filter((box) => reviewed.includes(box.value)).forEach((box) => box.parentNode.remove());
    if (!boxes.some((box) => box.isConnected)) view.remove();
    toast(words);
  }

  async function approve(body, reviewed) {
    await api.post("/gaps/approve", body);
    done(reviewed, t("Added, and kept as test cases."));
  }

  function draft() {
    const reviewed = ticked();
    const fields = entryFields({ title: reviewed[0], content: staff_replies[0], similar_questions: reviewed.slice(1) });
    formDialog(t("New entry"), fields, async ({ title, content, similar_questions }) => {
      await approve({ title, content, questions: [title, ...lines(similar_questions)] }, reviewed);
      if (reviewed.length) await api.post("/gaps/dismiss", { questions: reviewed }); // their wording may have been edited
    });
  }

  const known = [
    nearest && [h("small", t("Nearest entry")), h("", h("strong", nearest.title), h("p.muted.clamp", nearest.text))],
    staff_replies.length > 0 && [h("small", t("What staff replied")), staff_replies.map((reply) => h("p.bubble", reply))],
  ];
  const view = panel(
    t("Times asked: {}", count),
    Object.entries(causes).map(([cause, times]) => pill(`${CAUSES[cause]} ${times}`, "warn")),
    h(".halves", h(".asked", boxes.map((box) => h("label.toggle", box, box.value))), h(".field", known)),
    row(
      nearest?.kind === "faq" && button(t("Add to this entry"), () => approve({ entry_id: nearest.id, questions: ticked() }, ticked())),
      button(t("Draft a new entry"), draft),
      button(t("Dismiss"), () => api.post("/gaps/dismiss", { questions: ticked() }).then(() => done(ticked(), t("Dismissed."))), "link"),
    ),
  );
  return view;
}

export async function gapsPage() {
  const gaps = await api.get("/gaps");
  if (!gaps.length) return panel(t("Gaps"), null, empty(t("Questions that go unanswered, are rated down or are handed off will gather here.")));
  return [h("p.muted", t("From the last 30 days. Untick what does not belong; nothing changes until you choose.")), gaps.map(gapView)];
}
