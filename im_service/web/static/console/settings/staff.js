import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { button, confirming, copyable, dialog, field, formDialog, loading, panel, pill, row, table } from "../parts.js";
import { api, me } from "../staff_api.js";

const ROLES = { agent: t("Agent"), editor: t("Editor of the knowledge"), manager: t("Manager"), admin: t("Admin") };

async function showLink({ admin_id, username }) {
  const { link } = await api.post(`/accounts/${admin_id}/link`);
  dialog(username, h("p", t("Send them this link. It signs in once, within a day.")), copyable(link));
}

export function staffPage() {
  const changed = () => Promise.all([accounts.reload(), roster.reload()]);
  const role = (value = "agent") => field(t("Role"), "role", { options: ROLES, value });

  const accounts = loading(async () => {
    const cellsOf = (account) => {
      const path = `/accounts/${account.admin_id}`;
      const actions = row(
        button(t("Change role"), () => formDialog(account.username, role(account.role), (values) => api.put(path, values).then(changed)), "link"),
        button(t("Sign-in link"), () => showLink(account), "link"),
        confirming(t("Delete"), account.username, () => api.delete(path).then(changed)),
      );
      return [h("strong", account.username), ROLES[account.role], account.admin_id === me.admin_id ? h("span.muted", t("You")) : actions];
    };
    return table([t("User name"), t("Role"), ""], (await api.get("/accounts")).map(cellsOf));
  });

  const roster = loading(async () => {
    const cellsOf = ({ id, admin_id, name, is_online, current_load, max_load }) => {
      const most = field(t("Conversations at once"), "max_load", { type: "number", min: 1, value: max_load });
      const title = name || t("Agent {}", Math.abs(admin_id));
      return [
        h("strong", title),
        is_online ? pill(t("Online"), "good") : pill(t("Offline")),
        `${current_load} / ${max_load}`,
        row(
          button(t("Edit"), () => formDialog(title, most, (values) => api.put(`/staff/${id}`, values).then(changed)), "link"),
          confirming(t("Remove"), t("{} will get no more conversations.", title), () => api.delete(`/staff/${id}`).then(changed)),
        ),
      ];
    };
    return table([t("Agent"), t("State"), t("Conversations"), ""], (await api.get("/staff")).map(cellsOf));
  });

  function add() {
    formDialog(t("New account"), [field(t("User name"), "username", { required: true }), role()], async (values) => {
      await showLink(await api.post("/accounts", values));
      await changed();
    });
  }
  return [panel(t("Accounts"), button(t("New account"), add, "primary"), accounts), panel(t("Who takes conversations"), null, roster)];
}
