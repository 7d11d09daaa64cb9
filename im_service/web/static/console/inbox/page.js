import { fill, h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { button, empty, pill, toggle } from "../parts.js";
import { api, can, colleagues, me, staffName } from "../staff_api.js";
import { conversation } from "./conversation.js";
import { CLOSED, SERVING, WAITING, desk, isMine, isWithAi, nameOf } from "./desk.js";

const PAGE = 50;
const TABS = [
  { title: t("Waiting"), holds: (session) => session.status === WAITING, isCounted: true },
  { title: t("Mine"), holds: isMine, isCounted: true },
  { title: t("Team"), holds: (session) => session.status === SERVING && session.staff_id && !isMine(session) },
  { title: t("AI"), holds: isWithAi, query: { status: SERVING, mode: "ai" } },
  { title: t("Closed"), holds: (session) => session.status === CLOSED, query: { status: CLOSED } },
];

const avatar = (session) => h(`span.avatar.tint${Math.abs(session.user_id) % 4}`, { "aria-hidden": true }, String(Math.abs(session.user_id)).slice(-2));

function item(session) {
  const holder = session.status === SERVING && session.staff_id && !isMine(session) && pill(staffName(session.staff_id));
  const unread = session.mode === "human" && session.status !== CLOSED && session.unread_count > 0;
  return h(
    "li",
    h(
      "a",
      { id: `session-${session.id}`, href: `#inbox/${session.id}`, ariaCurrent: session.id === desk.openId ? "true" : null },
      avatar(session),
      h(
        ".grow",
        h(".line", h("strong.grow", nameOf(session)), holder || null, h("time", when(session.updated_at))),
        h(".line", h("span.grow.muted", session.last_msg || t("No messages yet")), unread && h("span.count", session.unread_count)),
      ),
    ),
  );
}

export function inboxPage({ argument, signal }) {
  const list = h("ul.sessions");
  const pane = h(".pane");
  const presence = toggle(t("Online"), false, (online) => api.post("/staff/online", { online }));
  const tabs = TABS.map((tab) => h("button", { onclick: () => choose(tab) }));
  const column = h("section.column", h("header", h("h1.grow", t("Inbox")), can("im:reply") && presence), h(".tabs", tabs), list);
  const page = h(".inbox", column, pane);
  let [current, pages, close] = [TABS[0], 1, new AbortController()];
  let isChosen = false; // until then, the page opens where the work is

  function show() {
    const sessions = [...desk.sessions.values()];
    if (!isChosen && !sessions.some(current.holds)) current = TABS.find((tab) => tab.isCounted && sessions.some(tab.holds)) ?? current;
    TABS.forEach((tab, place) => {
      const count = tab.isCounted && sessions.filter(tab.holds).length;
      fill(tabs[place], tab.title, count > 0 && h("span.count", count)).ariaPressed = tab === current;
    });
    const order = (one, other) => one.queue_position - other.queue_position || Date.parse(other.updated_at) - Date.parse(one.updated_at);
    const held = sessions.filter(current.holds).sort(order);
    const more = held.length >= pages * PAGE && h("li.more", button(t("Show more"), () => choose(current, pages + 1), "link"));
    const focused = list.contains(document.activeElement) && document.activeElement.id;
    fill(list, held.slice(0, pages * PAGE).map(item), more, !held.length && h("li.empty", t("No conversations here.")));
    if (focused) document.getElementById(focused)?.focus();
    presence.firstChild.checked = Boolean(colleagues.get(me.admin_id)?.is_online);
  }

  async function choose(tab, count = 1) {
    [current, pages, isChosen] = [tab, count, true];
    show();
    if (tab.query) desk.keep(...(await api.get("/sessions", { ...tab.query, page: count })));
  }

  page.follow = async (id) => {
    close.abort();
    close = new AbortController();
    const gone = AbortSignal.any([signal, close.signal]);
    desk.openId = Number(id);
    page.classList.toggle("open", Boolean(id));
    show();
    if (!id) return fill(pane, empty(t("Choose a conversation.")));
    if (!desk.sessions.has(desk.openId)) desk.keep(await api.get(`/sessions/${desk.openId}`));
    if (gone.aborted) return;
    const tabOf = (session) => TABS.find((tab) => tab.holds(session));
    fill(pane, conversation(desk.openId, gone, (session) => choose(tabOf(session))));
    if (!current.holds(desk.sessions.get(desk.openId))) choose(tabOf(desk.sessions.get(desk.openId)));
  };

  desk.addEventListener("change", show, { signal });
  page.follow(argument);
  return page;
}
