import { fill, h, icon } from "../shared/dom.js";
import { language, preferences, t } from "../shared/page.js";
import { desk } from "./inbox/desk.js";
import { button, dialog, empty, field, row, toast, toasts, toggle } from "./parts.js";
import { SECTIONS } from "./sections.js";
import { changePassword, signIn } from "./sign_in.js";
import { can, me, signOut } from "./staff_api.js";

addEventListener("unhandledrejection", (event) => {
  if (event.reason?.code === undefined) return;
  event.preventDefault();
  toast(event.reason.message, "failed");
});
await signIn();

const sections = SECTIONS.map((section) => ({ ...section, pages: section.pages.filter((page) => can(page.permission)) })).filter(
  (section) => section.pages.length,
);
const main = h("main");
const count = h("span.count");
const banner = h(".banner", { role: "status" });
const links = sections.map(({ title, pages, ...section }) =>
  h("a", { href: `#${pages[0].path}` }, icon(section.icon), h("span", title), pages[0].path === "inbox" && count),
);
const accountButton = h("button.plain", { onclick: showAccount }, icon("person"), h("span", me.account?.username ?? t("Account")));
let leave = new AbortController();
let title = "";

function showAccount() {
  const choice = (label, name, options, value) =>
    field(label, name, { options, value, onchange: ({ target }) => (preferences.set(name, target.value), (location.href = location.pathname + location.hash), location.reload()) });
  async function setNotices(on) {
    if (on && (await window.Notification?.requestPermission()) !== "granted") toast(t("This browser does not allow desktop notices here."), "failed");
    preferences.set("notices", on);
  }
  dialog(
    me.account?.username ?? t("Account"),
    choice(t("Language"), "language", { zh: "中文", en: "English" }, language),
    choice(t("Theme"), "theme", { "": t("As the system"), light: t("Light"), dark: t("Dark") }, preferences.get("theme") ?? ""),
    toggle(t("Sound"), preferences.get("sound") ?? true, (on) => preferences.set("sound", on)),
    toggle(t("Desktop notices"), preferences.get("notices") ?? false, setNotices),
    row(me.account && button(t("Set a password"), changePassword), button(t("Sign out"), signOut)),
  );
}

function showCount() {
  count.textContent = desk.needingMe || "";
  banner.textContent = desk.isDown ? t("Reconnecting… Your messages are kept, and will be sent.") : "";
  document.title = `${desk.needingMe ? `(${desk.needingMe}) ` : ""}${title} · Replydesk`;
}

async function route() {
  const [path, argument] = location.hash.slice(1).split("/");
  const section = sections.find(({ pages }) => pages.some((page) => page.path === path)) ?? sections[0];
  if (!section) return fill(main, empty(t("Your account has no permissions here.")));
  const page = section.pages.find((each) => each.path === path) ?? section.pages[0];
  links.forEach((link, place) => (link.ariaCurrent = sections[place] === section ? "page" : null));
  title = page.title;
  showCount();
  // A page that can follow its argument is kept, with its focus and its place.
  if (main.dataset.page === page.path && main.firstChild?.follow) return main.firstChild.follow(argument);
  leave.abort();
  const { signal } = (leave = new AbortController());
  const content = await page.render({ argument, signal });
  if (signal.aborted) return;
  const tabs = section.pages.map((each) => h("a", { href: `#${each.path}`, ariaCurrent: each === page ? "page" : null }, each.title));
  const header = h("header", h("h1", section.title), h("nav.tabs", { "aria-label": section.title }, tabs));
  main.dataset.page = page.path;
  fill(main, page.path === "inbox" ? content : h(".page", header, content));
}

const side = h("nav.side", { "aria-label": "Replydesk" }, h("strong", "Replydesk"), links, accountButton);
fill(document.body, h(".console", side, h(".work", banner, main)), toasts);
desk.addEventListener("change", showCount);
addEventListener("hashchange", route);
if (can("im:view")) desk.start();
if (me.account && !me.account.has_password) toast(t("Set a password under your name, so that you can sign in again."), "advice");
route();
