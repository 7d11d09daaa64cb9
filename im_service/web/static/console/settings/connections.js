import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { button, confirming, field, formDialog, loading, panel, pill, row, table, toast } from "../parts.js";
import { api } from "../staff_api.js";

const KINDS = {
  chat: [t("Chat model"), t("Without one, the entry's own text is the answer."), "https://api.deepseek.com"],
  embedding: [t("Embedding"), t("Without one, the local model is used."), "https://api.openai.com/v1"],
  rerank: [t("Reranker"), t("Without one, the local model is used."), "https://api.jina.ai/v1/rerank"],
  search: [t("Web search"), t("Used only with the stage web_search on."), "https://google.serper.dev/search"],
  qdrant: ["Qdrant", t("Without one, vectors are searched in memory."), "http://qdrant:6333"],
};

export function connectionsPage() {
  function edit(kind, details) {
    const [title, , placeholder] = KINDS[kind];
    const fields = [
      field(t("Address"), "url", { type: "url", required: true, value: details?.url, placeholder }),
      !["search", "qdrant"].includes(kind) && field(t("Model"), "model", { value: details?.model, required: kind !== "rerank" }),
      field(t("Key"), "key", { type: "password", autocomplete: "off", hint: details?.secret && t("Leave it empty to keep the stored key.") }),
    ];
    formDialog(title, fields, ({ key, ...given }) => api.put(`/connections/${kind}`, { key, details: { ...details, ...given } }).then(() => list.reload()));
  }
  const cellsOf = ({ kind, details, in_use }) => [
    [h("strong", KINDS[kind][0]), h("p.muted", details ? [details.model, details.url].filter(Boolean).join(" · ") : KINDS[kind][1])],
    { tenant: pill(t("Connected"), "good"), operator: pill(t("The operator's"), "good"), none: pill(t("None")) }[in_use],
    row(
      in_use !== "none" && kind !== "qdrant" && button(t("Test"), async () => toast(t("It works: {}", (await api.post(`/connections/${kind}/test`)).reply)), "link"),
      button(details ? t("Edit") : t("Connect"), () => edit(kind, details), "link"),
      details && confirming(t("Remove"), KINDS[kind][1], () => api.delete(`/connections/${kind}`).then(() => list.reload())),
    ),
  ];
  const list = loading(async () => {
    const known = (await api.get("/connections")).filter(({ kind }) => kind in KINDS);
    return table([t("Service"), t("State"), ""], known.map(cellsOf));
  });
  return panel(t("Outside services"), null, list);
}
