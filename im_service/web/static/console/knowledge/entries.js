import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { askQuestion, button, confirming, download, field, formDialog, lines, paged, panel, pill, row, searchBox, toggle } from "../parts.js";
import { api } from "../staff_api.js";
import { replyView } from "../trace.js";
import { dropZone, embeddingProgress } from "./importing.js";

export const entryFields = ({ title = "", content = "", similar_questions = [] }) => [
  field(t("Question"), "title", { value: title, required: true }),
  field(t("Answer"), "content", { value: content, rows: 6, required: true }),
  field(t("Similar questions"), "similar_questions", { value: similar_questions.join("\n"), rows: 4, hint: t("One a line, as shoppers would type them.") }),
];

function edit(entry, saved) {
  formDialog(entry.id ? t("Edit entry") : t("New entry"), [entryFields(entry), field(t("Tags"), "tags", { value: entry.tags ?? "" })], async (values) => {
    const body = { ...values, similar_questions: lines(values.similar_questions) };
    await (entry.id ? api.put(`/knowledge/${entry.id}`, body) : api.post("/knowledge", body));
    await saved();
  });
}

export function entriesPage({ argument, signal }) {
  const ofDocument = argument ? { document: decodeURIComponent(argument) } : {};
  const search = searchBox(t("Search the entries"), () => list.reload(1));
  const progress = embeddingProgress(signal);
  const changed = () => Promise.all([list.reload(), progress.refresh()]);
  const cellsOf = (entry) => [
    [h("strong", entry.title), h("p.muted.clamp", entry.content)],
    [h("p.muted", [entry.document, entry.location].filter(Boolean).join(", ")), entry.similar_questions.length > 0 && pill(t("{} similar", entry.similar_questions.length))],
    toggle(t("In use"), entry.status === 1, (on) => api.put(`/knowledge/${entry.id}`, { status: Number(on) }), { isQuiet: true }),
    row(button(t("Edit"), () => edit(entry, changed), "link"), confirming(t("Delete"), entry.title, () => api.delete(`/knowledge/${entry.id}`).then(changed))),
  ];
  const load = (page) => api.get("/knowledge", { page, keyword: search.value, ...ofDocument });
  const list = paged(load, [t("Entry"), t("Source"), t("In use"), ""], cellsOf, t("No entries. Drop a file above, or write one."));
  const tried = h("", { role: "status" });
  const save = async () => download("knowledge.xlsx", await api.get("/knowledge/export", { format: "xlsx", ...ofDocument }));
  return [
    h(
      ".halves",
      panel(t("Import"), null, dropZone(changed), progress),
      panel(t("Try a question"), null, askQuestion(t("Try a question"), async (question) => fill(tried, replyView("", await api.post("/ai/ask", { question })))), tried),
    ),
    panel(ofDocument.document ?? t("Entries"), [button(t("Export"), save), button(t("New entry"), () => edit({}, changed), "primary")], row(search), list),
  ];
}
