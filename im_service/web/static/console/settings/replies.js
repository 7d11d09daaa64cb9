import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { button, confirming, field, formDialog, loading, panel, pill, row, table, toggle } from "../parts.js";
import { api } from "../staff_api.js";

const MATCHES = { contains: t("Contains"), exact: t("Is exactly"), regex: t("Regular expression") };

function editable({ title, hint, path, headings, cellsOf, fieldsOf }) {
  const edit = (record) =>
    formDialog(title, fieldsOf(record), (values) => (record.id ? api.put(`${path}/${record.id}`, values) : api.post(path, values)).then(list.reload));
  const remove = ({ id }) => confirming(t("Delete"), t("This cannot be undone."), () => api.delete(`${path}/${id}`).then(list.reload));
  const list = loading(async () =>
    table([...headings, ""], (await api.get(path)).map((record) => [...cellsOf(record), row(button(t("Edit"), () => edit(record), "link"), remove(record))])),
  );
  return panel(title, button(t("Add"), () => edit({}), "primary"), h("p.muted", hint), list);
}

export const repliesPage = () => [
  editable({
    title: t("Saved replies"),
    hint: t("Type / in a conversation to insert one."),
    path: "/saved-replies",
    headings: [t("Text"), t("Shortcut")],
    cellsOf: ({ shortcut, content }) => [content, h("code", `/${shortcut}`)],
    fieldsOf: ({ shortcut, content }) => [
      field(t("Shortcut"), "shortcut", { value: shortcut, required: true }),
      field(t("Text"), "content", { value: content, rows: 4, required: true }),
    ],
  }),
  editable({
    title: t("Auto-replies"),
    hint: t("The first that matches answers a shopper who is waiting in the queue."),
    path: "/auto-replies",
    headings: [t("Reply"), t("Keyword"), t("In use")],
    cellsOf: ({ id, keyword, match_type, reply, status }) => [
      reply,
      row(pill(MATCHES[match_type]), keyword),
      toggle(t("In use"), status === 1, (on) => api.put(`/auto-replies/${id}`, { status: Number(on) }), { isQuiet: true }),
    ],
    fieldsOf: ({ keyword, match_type, reply, sort = 0 }) => [
      field(t("When the message"), "match_type", { options: MATCHES, value: match_type }),
      field(t("Keyword"), "keyword", { value: keyword, required: true }),
      field(t("Reply"), "reply", { value: reply, rows: 3, required: true }),
      field(t("Order"), "sort", { type: "number", value: sort }),
    ],
  }),
];
