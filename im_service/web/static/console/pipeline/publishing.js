import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { field, formDialog, toast } from "../parts.js";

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
