import { storage } from "../shared/page.js";
import { hostOrigin, takeToken } from "./host.js";

const RENEW_SECONDS = 20 * 86400;
// Apart for each site that frames us, so that one cannot open a guest's chat with another.
const guests = storage(`guest:${hostOrigin}:`);
const thisTab = storage(`shop:${hostOrigin}:`, "sessionStorage");
const inAddress = takeToken();

export const claimsOf = (token) => JSON.parse(atob(token.split(".")[1].replace(/-/g, "+").replace(/_/g, "/")));

export const forgetGuest = () => guests.remove("token");

/** Use the shop's token, or else a guest's. Throws if the shop takes no guests. */
export async function signIn(api, fromHost) {
  if (inAddress) thisTab.set("token", inAddress);
  if ((api.token = fromHost || thisTab.get("token"))) return;
  api.token = guests.get("token");
  const secondsLeft = api.token ? claimsOf(api.token).exp - Date.now() / 1000 : 0;
  if (secondsLeft <= 0) api.token = "";
  if (secondsLeft < RENEW_SECONDS) guests.set("token", (api.token = (await api.post(api.token ? "/guest/renew" : "/guest")).token));
}
