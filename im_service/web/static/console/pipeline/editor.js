import { fill, h } from "../../shared/dom.js";
import { storage, t } from "../../shared/page.js";
import { afterPause, askQuestion, button, panel, pill, toggle } from "../parts.js";
import { api } from "../staff_api.js";
import { replyView } from "../trace.js";
import { graphView } from "./graph.js";
import { publishing, showReplay } from "./publishing.js";

const drafts = storage("pipeline:", "sessionStorage");

export async function editorPage() {
  const { live, graph, based_on, file_problem } = await api.get("/pipeline");
  const text = h("textarea", { value: drafts.get(based_on) ?? live.text, spellcheck: false, wrap: "off", "aria-label": "YAML", "aria-describedby": "problem" });
  const [gutter, drawing, switches, tried] = [h("ol.gutter", { "aria-hidden": true }), h(""), h(".switches"), h(".halves", { role: "status" })];
  const problemView = h("p.danger", { id: "problem", role: "alert" });
  const isEdited = () => text.value !== live.text;
  const send = (note, force) => api.post("/pipeline/publish", { text: text.value, based_on, note, force }).then(() => drafts.remove(based_on));
  const publish = button(t("Publish"), () => publishing(t("Publish"), send, { withNote: true }), "primary");
  const replay = button(t("Replay recent questions"), () => showReplay(text.value));
  const discard = button(t("Discard changes"), () => show({ text: live.text, graph }));

  function number(badLine) {
    const count = text.value.split("\n").length;
    text.rows = Math.max(count + 1, 12);
    fill(gutter, Array.from({ length: count }, (_, place) => h(place + 1 === badLine ? "li.bad" : "li", place + 1)));
    drafts.set(based_on, text.value);
  }

  function show({ text: checked, graph: shown, problem }) {
    if (text.value !== checked) text.value = checked;
    number(problem?.line);
    problemView.textContent = problem ? [problem.line && t("Line {}", problem.line), problem.message].filter(Boolean).join(": ") : "";
    text.ariaInvalid = Boolean(problem);
    publish.disabled = replay.disabled = Boolean(problem) || !isEdited();
    discard.disabled = !isEdited();
    if (!shown) return;
    fill(drawing, graphView(shown));
    if (!switches.firstChild) fill(switches, shown.stages.map(({ name }) => toggle(name, false, (on) => flip(name, on))));
    shown.stages.forEach(({ on }, place) => Object.assign(switches.children[place].firstChild, { checked: on, disabled: !shown.can_switch }));
  }

  async function flip(stage, on) {
    const checked = await api.post("/pipeline/switch", { text: text.value, stage, on });
    if (checked.problem) throw { code: 400, message: checked.problem.message };
    show(checked);
  }

  const check = afterPause(async () => {
    const checked = await api.post("/pipeline/check", { text: text.value });
    if (checked.text === text.value) show(checked);
  });

  async function compare(question) {
    const replies = await api.post("/pipeline/try", { question, text: isEdited() ? text.value : null });
    fill(tried, replyView(t("Live"), replies.live), replies.edited && replyView(t("Edited"), replies.edited));
  }

  text.oninput = () => (number(), check());
  show({ text: text.value, graph });
  if (isEdited()) check();
  return [
    file_problem && h("p.banner", file_problem),
    panel(t("Stages"), pill(t("Version {} is live", live.version), "good"), drawing, switches),
    panel("YAML", [discard, replay, publish], h(".code", gutter, text), problemView),
    panel(t("Try a question"), null, askQuestion(t("Try a question"), compare), tried),
  ];
}
