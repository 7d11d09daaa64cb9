// What the console's pages are made of.
import { fill, h, iconButton } from "../shared/dom.js";
import { t } from "../shared/page.js";

export const toasts = h(".toasts", { role: "status" });

export function toast(text, kind = "") {
  const note = toasts.appendChild(h(`p.${kind}`, text));
  setTimeout(() => note.remove(), kind ? 9000 : 3000);
}

/** It rests while its action runs. A refusal reaches the page's handler, which shows it. */
export function button(label, action, kind = "") {
  const element = h(`button.${kind}`, { type: "button" }, label);
  element.onclick = async () => {
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    try {
      await action();
    } finally {
      element.ariaBusy = "false";
    }
  };
  return element;
}

export const pill = (text, kind = "") => h(`span.pill.${kind}`, text);
export const row = (...children) => h(".row", children);
export const empty = (text) => h("p.empty", text);
export const percent = (share) => `${Math.round(share * 100)}%`;
export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

export const panel = (title, actions, ...children) =>
  h("section.panel", h("header", h("h2.grow", title), actions), children);

export const facts = (pairs) =>
  h("dl.facts", pairs.filter(([, value]) => value || value === 0).map(([name, value]) => [h("dt", name), h("dd", value)]));

export const figures = (pairs) => h("dl.figures", pairs.map(([name, value]) => h("", h("dt", name), h("dd", value))));

export function field(label, name, { hint, options, rows, ...properties } = {}) {
  const choices = options && Object.entries(options).map(([value, text]) => h("option", { value }, text));
  const control = h(options ? "select" : rows ? "textarea" : "input", { name, rows, ...properties }, choices);
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

export function toggle(label, checked, change, { isQuiet = false, disabled = false } = {}) {
  const input = h("input.switch", { type: "checkbox", role: "switch", checked, disabled, "aria-label": label });
  input.onchange = async () => {
    try {
      await change(input.checked);
    } catch (refusal) {
      input.checked = !input.checked;
      throw refusal;
    }
  };
  return h("label.toggle", input, !isQuiet && label);
}

/** `submit` gets the fields by name. If it is refused, the form says why and keeps what was typed. */
export function form(fields, label, submit, ...more) {
  const problem = h("p.danger", { role: "alert" });
  const save = h("button.primary", label);
  async function onsubmit(event) {
    event.preventDefault();
    save.disabled = true;
    problem.textContent = "";
    try {
      await submit(Object.fromEntries(new FormData(event.target)));
    } catch (refusal) {
      problem.textContent = refusal.message;
    }
    save.disabled = false;
  }
  return h("form.stack", { onsubmit }, fields, problem, row(save, more));
}

export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  fill(element, h("header", h("h2.grow", title), iconButton("close", t("Close"), () => element.close())), h(".stack", children));
  document.body.appendChild(element).showModal();
  element.querySelector("input, select, textarea")?.focus();
  return element;
}

export function formDialog(title, fields, submit, label = t("Save")) {
  const element = dialog(title, form(fields, label, async (values) => (await submit(values), element.close())));
}

export const confirming = (label, warning, action) =>
  button(label, () => formDialog(label, h("p", warning), action, label), "link.danger");

export function table(headings, rows, ifEmpty = t("Nothing here yet.")) {
  if (!rows.length) return empty(ifEmpty);
  const head = h("thead", h("tr", headings.map((heading) => h("th", { scope: "col" }, heading))));
  const body = rows.map((cells) => h("tr", cells.map((cell, place) => h("td", { "data-label": headings[place] }, cell))));
  return h(".table", h("table", head, h("tbody", body)));
}

/** An element that `render` fills, now and at each `reload`. Of overlapping loads the last one wins. */
export function loading(render) {
  const element = h(".stack", { ariaBusy: "true" });
  let latest = 0;
  element.reload = async (...values) => {
    const mine = ++latest;
    const content = await render(...values);
    if (mine === latest) fill(element, content).ariaBusy = "false";
  };
  queueMicrotask(element.reload);
  return element;
}

/** A table of one page of a list. `reload(1)` starts again from the first. */
export function paged(load, headings, cellsOf, ifEmpty) {
  let current = 1;
  const element = loading(async (page = current) => {
    const { list, total, size } = await load((current = page));
    const last = Math.ceil(total / size);
    const step = (label, to) => h("button", { disabled: to < 1 || to > last, onclick: () => element.reload(to) }, label);
    const pager = row(h("span.grow.muted", t("Page {} of {} · {} in all", page, last, total)), step(t("Previous"), page - 1), step(t("Next"), page + 1));
    return [table(headings, list.map(cellsOf), ifEmpty), (last > 1 || page > 1) && pager];
  });
  return element;
}

export function afterPause(action, ms = 300) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };
}

export const searchBox = (label, oninput) =>
  h("input.grow", { type: "search", placeholder: label, "aria-label": label, oninput: afterPause(oninput) });

export function copyable(text) {
  const code = h("pre", { tabIndex: 0 }, text);
  async function copy() {
    getSelection().selectAllChildren(code);
    // The clipboard's own interface is missing on a plain HTTP address.
    if (document.execCommand("copy")) toast(t("Copied."));
  }
  return h(".copyable", code, button(t("Copy"), copy));
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10000);
}

export function askQuestion(label, ask) {
  const question = h("input.grow", { required: true, placeholder: t("Ask as a shopper would"), "aria-label": label });
  const onsubmit = (event) => (event.preventDefault(), ask(question.value));
  return h("form.row", { onsubmit }, question, h("button", t("Try")));
}
