import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { dialog, field, formDialog, table, toast } from "../parts.js";
import { api } from "../staff_api.js";

/** Asks before a version goes live. Once that has been refused, it can be forced. */
export function publishing(title, send, { withNote = false } = {}) {
  const force = h("label.toggle", { hidden: true }, h("input", { type: "checkbox", name: "force" }), t("Publish even if the test cases get worse"));
  const fields = [h("p.muted", t("Your test cases run first. Then shoppers get this version at once.")), withNote && field(t("What changed"), "note", { maxLength: 200 }), force];
  async function submit(values) {
    force.hidden = false;
    await send(values.note, "force" in values);
    toast(t("Published."));
    dispatchEvent(new Event("hashchange"));
  }
  formDialog(title, fields, submit, title);
}

export async function showReplay(text) {
  const { questions, changed } = await api.post("/pipeline/replay", { text });
  const rows = changed.map(({ question, before, after }) => [h("strong", question), h("p.clamp", before), h("p.clamp", after)]);
  const list = rows.length > 0 && h(".scrolls", table([t("Question"), t("Live"), t("Edited")], rows));
  dialog(t("{} of {} answers would change", changed.length, questions), list).classList.add("wide");
}
