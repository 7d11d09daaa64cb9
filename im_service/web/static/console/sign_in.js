import { fill, h } from "../shared/dom.js";
import { t } from "../shared/page.js";
import { field, form, formDialog, toast } from "./parts.js";
import { api, me, signOut, signedIn } from "./staff_api.js";

const keep = ({ token }) => signedIn.set("token", (api.token = token));

function askForPassword(problem) {
  return new Promise((resolve) => {
    const fields = [
      field(t("User name"), "username", { required: true, autocomplete: "username" }),
      field(t("Password"), "password", { required: true, type: "password", autocomplete: "current-password" }),
    ];
    const login = form(fields, t("Sign in"), async (values) => resolve(keep(await api.post("/login", values))));
    const hint = h("p.muted", t("No account yet? On the server, run:"), h("br"), h("code", "replydesk staff add NAME"));
    fill(document.body, h("main.sign-in.panel", h("h1", "Replydesk"), problem && h("p.danger", problem), login, hint));
  });
}

/** By a one-time link, a shop's token in the address, an earlier visit, or a password. */
export async function signIn() {
  const given = new URLSearchParams(location.hash.slice(1));
  let problem = "";
  if (given.has("link") || given.has("token")) history.replaceState(null, "", location.pathname + location.search);
  if (given.has("token")) keep({ token: given.get("token") });
  if (given.has("link")) await api.post("/login/link", { code: given.get("link") }).then(keep, (refusal) => (problem = refusal.message));
  api.token = signedIn.get("token");
  while (me.admin_id === undefined) {
    if (!api.token) await askForPassword(problem);
    try {
      Object.assign(me, await api.get("/me"));
    } catch (refusal) {
      if (refusal.mayPass) await new Promise((resume) => setTimeout(resume, 2000));
      else api.token = "";
    }
  }
  api.onSignedOut = signOut;
}

export function changePassword() {
  const current = field(t("Current password"), "current_password", { type: "password", autocomplete: "current-password" });
  const fresh = field(t("New password"), "password", { type: "password", required: true, autocomplete: "new-password" });
  formDialog(t("Set a password"), [h("p.muted", t("Your user name is {}.", me.account.username)), me.account.has_password && current, fresh], async (values) => {
    keep(await api.put("/me/password", values));
    me.account.has_password = true;
    toast(t("Saved."));
  });
}
