// The staff's routes, and who is signed in.
import { Api } from "../shared/api.js";
import { storage, t } from "../shared/page.js";

export const api = new Api("/admin/api/im");
export const signedIn = storage("staff:");
export const me = { perms: [] };
export const can = (permission) => me.perms.includes(permission);
export const colleagues = new Map();

export function staffName(id) {
  if (id === me.admin_id) return t("You");
  return colleagues.get(id)?.name || t("Agent {}", Math.abs(id));
}

export function signOut() {
  signedIn.remove("token");
  location.reload();
}
