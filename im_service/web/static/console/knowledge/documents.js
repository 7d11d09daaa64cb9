import { h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { confirming, paged, panel, toggle } from "../parts.js";
import { api } from "../staff_api.js";
import { dropZone } from "./importing.js";

const PATH = "/knowledge/documents";

export function documentsPage() {
  const remove = (name) => api.delete(`${PATH}?${new URLSearchParams({ name })}`).then(() => list.reload());
  const cellsOf = ({ name, entries, enabled, imported_at }) => [
    h("a", { href: `#knowledge/${encodeURIComponent(name)}` }, name),
    entries,
    when(imported_at),
    toggle(t("In use"), enabled, (on) => api.put(PATH, { name, enabled: on }), { isQuiet: true }),
    confirming(t("Delete"), t("{} and its {} entries will be deleted.", name, entries), () => remove(name)),
  ];
  const list = paged((page) => api.get(PATH, { page }), [t("Document"), t("Entries"), t("Imported"), t("In use"), ""], cellsOf);
  return panel(t("Documents"), null, dropZone(() => list.reload(1)), list);
}
