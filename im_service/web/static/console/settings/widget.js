import { h } from "../../shared/dom.js";
import { base, t } from "../../shared/page.js";
import { copyable, field, form, lines, panel, toast, toggle } from "../parts.js";
import { api } from "../staff_api.js";

export const saveOptions = (changes) => api.put("/options", changes).then(() => toast(t("Saved.")));

export async function widgetPage() {
  const options = await api.get("/options");
  const snippet = `<script src="${location.origin}${base}/im-widget.js"></script>\n<script>LYShopIMWidget.init()</script>`;
  const opening = [
    field(t("Greeting"), "welcome", { value: options.welcome, rows: 2, placeholder: t("Hello! How can we help?") }),
    field(t("Suggested questions"), "questions", { value: options.suggested_questions.join("\n"), rows: 4, hint: t("One a line. Left empty, your first questions are offered.") }),
  ];
  return [
    panel(
      t("Put the chat on your site"),
      h("a", { href: `${base}/chat`, target: "_blank" }, t("Open the chat")),
      h("p.muted", t("Paste this into your pages, before the end of the body.")),
      copyable(snippet),
      toggle(t("Let visitors chat without logging in"), options.guests, (guests) => saveOptions({ guests })),
      h("p.muted", t("While this is off, your site must pass each customer's token:"), " ", h("code", 'LYShopIMWidget.init({ token: "…" })')),
    ),
    panel(t("What the chat opens with"), null, form(opening, t("Save"), ({ welcome, questions }) => saveOptions({ welcome, suggested_questions: lines(questions) }))),
  ];
}
