import { h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { button, field, formDialog, loading, paged, panel, pill, row, searchBox } from "../parts.js";
import { api } from "../staff_api.js";
import { filePicker } from "./importing.js";

export function productsPage() {
  const changed = () => Promise.all([source.reload(), list.reload(1)]);
  const search = searchBox(t("Search the products"), () => list.reload(1));
  const source = loading(async () => {
    const { file_name, url, loaded_at, error } = await api.get("/products/source");
    const sync = url && button(t("Sync now"), () => api.post("/products/sync").then(changed), "link");
    return [loaded_at && row(h("span.muted", `${url || file_name} · ${when(loaded_at)}`), sync), error && h("p.danger", error)];
  });
  const cellsOf = ({ title, sku, price, stock, on_sale }) => [title, sku, price, stock, on_sale ? pill(t("On sale"), "good") : pill(t("Off sale"))];
  const list = paged((page) => api.get("/products", { page, keyword: search.value }), [t("Product"), "SKU", t("Price"), t("Stock"), ""], cellsOf);
  function connect() {
    const fields = [
      field(t("Address"), "url", { type: "url", required: true, placeholder: "https://shop.example/api/v1/products" }),
      field(t("Minutes between syncs"), "every_minutes", { type: "number", min: 1, value: 15 }),
      field(t("Currency sign"), "currency", { value: "¥" }),
    ];
    formDialog(t("Connect the shop"), fields, (values) => api.put("/products/source", values).then(changed));
  }
  const picker = filePicker(t("Drop a product sheet here"), t("It needs a title and a price column, and replaces the catalogue."), (file) =>
    api.upload("/products/import", { file }).then(changed),
  );
  return panel(t("Products"), button(t("Connect the shop"), connect), picker, source, row(search), list);
}
