import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { button, confirming, copyable, dialog, field, formDialog, loading, panel, row, table } from "../parts.js";
import { api } from "../staff_api.js";

const NAMES = { webhook: "Webhook", wecom: t("WeCom application"), wecom_kf: t("WeChat Customer Service"), telegram: "Telegram", voice: t("Voice") };
const nameOf = (kind) => NAMES[kind] ?? kind;

export async function channelsPage() {
  const kinds = await api.get("/channels/kinds");

  // The form comes from the adapter's own schema, so a new kind of channel needs no page.
  function add(kind) {
    const { properties, required = [] } = kinds[kind];
    const asked = Object.entries(properties).filter(([name, each]) => required.includes(name) || "default" in each);
    const fields = asked.map(([name, { format, description, default: value }]) =>
      field(name, name, { value, required: required.includes(name), type: format === "password" ? format : "text", autocomplete: "off", hint: description }),
    );
    formDialog(nameOf(kind), fields, async (settings) => {
      const { path, secret } = await api.post("/channels", { kind, settings });
      const secretShown = secret && [h("p", t("This secret is shown only once:")), copyable(secret)];
      dialog(nameOf(kind), h("p", t("Have its events sent to this address:")), copyable(location.origin + path), secretShown);
      await list.reload();
    });
  }

  const cellsOf = ({ id, kind, path, settings }) => [
    [h("strong", nameOf(kind)), h("p.muted", settings.callback ?? settings.corp_id)],
    h("p", h("code", path)),
    confirming(t("Remove"), t("Its conversations stay, but nothing more is received or sent."), () => api.delete(`/channels/${id}`).then(list.reload)),
  ];
  const list = loading(async () => table([t("Channel"), t("Address"), ""], (await api.get("/channels")).map(cellsOf)));
  return panel(t("Channels"), null, row(Object.keys(kinds).map((kind) => button(`+ ${nameOf(kind)}`, () => add(kind)))), list);
}
