// Who the shopper is, and what came before.
import { h, link } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { button, confirming, download, facts, loading, row } from "../parts.js";
import { api, can } from "../staff_api.js";

function earlier(session) {
  return loading(async () => {
    const others = (await api.get("/sessions", { user_id: session.user_id })).filter(({ id }) => id !== session.id);
    const item = (each) => h("li", h("a", { href: `#inbox/${each.id}` }, when(each.created_at)), h("p.muted.clamp", each.last_msg));
    return others.length ? h("ul.stack", others.slice(0, 10).map(item)) : h("p.muted", t("None"));
  });
}

function privacy({ user_id }) {
  const path = `/customers/${user_id}`;
  const save = async () => download(`customer-${user_id}.json`, new Blob([JSON.stringify(await api.get(`${path}/export`), null, 1)]));
  const warning = t("All of this shopper's conversations and files will be erased. This cannot be undone.");
  return [h("h3", t("Their data")), row(button(t("Export"), save, "link"), confirming(t("Erase"), warning, () => api.delete(path)))];
}

export function contextOf(session) {
  const { title, user_agent, ...extra } = JSON.parse(session.visitor_extra || "{}");
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  return [
    session.summary && [h("h3", t("Summary")), h("p.summary", session.summary)],
    h("h3", t("Shopper")),
    facts([
      [t("Channel"), session.channel],
      [t("Started"), when(session.created_at)],
      [t("Page"), session.visitor_url && link(session.visitor_url, title ? text(title) : session.visitor_url)],
      [t("Came from"), session.visitor_referrer],
      [t("Place"), session.visitor_location],
      [t("Device"), [session.visitor_device, session.visitor_os, session.visitor_browser].filter(Boolean).join(", ")],
      [t("Language"), session.visitor_language],
      ["IP", session.visitor_ip],
      [t("Rating"), "★".repeat(session.rating)],
      ...Object.entries(extra).map(([name, value]) => [name, text(value)]),
    ]),
    h("h3", t("Earlier conversations")),
    earlier(session),
    can("im:staff:manage") && privacy(session),
  ];
}
