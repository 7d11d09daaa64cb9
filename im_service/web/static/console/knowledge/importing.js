import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { dialog, form, pill, row, table, toast } from "../parts.js";
import { api } from "../staff_api.js";

const TYPES = ".txt,.md,.markdown,.csv,.tsv,.json,.xml,.html,.htm,.docx,.pdf,.xlsx";

export function filePicker(label, hint, take) {
  const input = h("input", { type: "file", multiple: true, accept: TYPES, "aria-label": label });
  const zone = h("label.drop", input, h("strong", label), h("small", hint));
  input.onchange = async () => {
    const files = [...input.files];
    input.value = "";
    zone.ariaBusy = "true";
    for (const file of files) await take(file).catch((refusal) => toast(refusal.message, "failed"));
    zone.ariaBusy = "false";
  };
  return zone;
}

async function preview(file, imported) {
  const found = await api.upload("/knowledge/preview", { file });
  const counts = [pill(t("{} new", found.added), "good"), pill(t("{} changed", found.changed)), pill(t("{} removed", found.removed), found.removed ? "warn" : "")];
  const shown = found.first_entries.map((entry) => [h("strong", entry.title), h("p.kept", entry.text), entry.location]);
  const content = [
    row(counts, found.entries > shown.length && h("span.muted", t("The first {} of {}", shown.length, found.entries))),
    found.notes.map((note) => h("p.banner", note)),
    found.removed > 0 && h("p.muted", `${t("To be removed:")} ${found.removed_titles.join(" · ")}`),
    h(".scrolls", table([t("Title"), t("Text"), t("Location")], shown)),
  ];
  async function store() {
    await api.upload("/knowledge/import", { file });
    element.close();
    toast(t("Imported {}.", file.name));
    await imported();
  }
  const element = dialog(file.name, form(content, t("Import all {}", found.entries), store));
  element.classList.add("wide");
  await new Promise((closed) => element.addEventListener("close", closed));
}

export const dropZone = (imported) =>
  filePicker(t("Drop files here, or choose them"), t("Excel, CSV, Word, PDF, Markdown, HTML and more, up to 20 MB. You see a preview first."), (file) => preview(file, imported));

export function embeddingProgress(signal) {
  const element = h(".row.muted");
  let timer;
  element.refresh = async () => {
    const { model, total, indexed, error } = await api.get("/knowledge/progress");
    const isWorking = model && indexed < total;
    const state = model ? t("{} of {} entries embedded", indexed, total) : t("No embedding model: searching by keyword.");
    fill(element, isWorking && h("progress", { max: total, value: indexed, "aria-label": state }), state, error && h("span.danger", error));
    clearTimeout(timer);
    if (isWorking && !signal.aborted) timer = setTimeout(element.refresh, 1000);
  };
  element.refresh();
  return element;
}
