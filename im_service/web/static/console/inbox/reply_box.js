import { composer } from "../../shared/composer.js";
import { fill, h, iconButton } from "../../shared/dom.js";
import { storage, t } from "../../shared/page.js";
import { toast } from "../parts.js";
import { api, me } from "../staff_api.js";
import { desk } from "./desk.js";

/** The list that `/` opens. */
function savedReplies(write) {
  const menu = h("ul.menu", { id: "saved-replies", role: "listbox", "aria-label": t("Saved replies"), hidden: true });
  let [all, matches, chosen] = [undefined, [], 0];

  function show(box) {
    menu.hidden = !matches.length;
    const option = ({ shortcut, content }, place) =>
      h("li", { id: `saved-${place}`, role: "option", "aria-selected": place === chosen, onclick: () => write(content) }, h("strong", `/${shortcut} `), content);
    fill(menu, matches.map(option));
    box.setAttribute("aria-activedescendant", matches.length ? `saved-${chosen}` : "");
  }

  menu.follow = async (box) => {
    if (box.value.startsWith("/")) all ??= await api.get("/saved-replies");
    const typed = box.value.slice(1).toLowerCase();
    const fits = ({ shortcut, content }) => `${shortcut} ${content}`.toLowerCase().includes(typed);
    [matches, chosen] = [box.value.startsWith("/") && all ? all.filter(fits).slice(0, 6) : [], 0];
    show(box);
  };
  menu.takeKey = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0, Tab: 0, Escape: 0 }[event.key];
    if (menu.hidden || step === undefined) return false;
    event.preventDefault();
    if (step) chosen = (chosen + step + matches.length) % matches.length;
    else if (event.key === "Escape") matches = [];
    else write(matches[chosen].content);
    show(event.target);
    return true;
  };
  return menu;
}

export function replyBox(session_id, onSent) {
  const path = `/sessions/${session_id}`;
  const drafts = storage(`drafts:${me.admin_id}:`, "sessionStorage");
  const menu = savedReplies((text) => reply.write(text));
  const send = (draft) => (desk.outbox.add({ session_id, ...draft }), onSent());

  async function suggest() {
    const { text } = await api.post(`${path}/suggestion`);
    if (text) reply.write([reply.box.value, text].filter(Boolean).join("\n"));
    else toast(t("The knowledge has no answer to the last question."), "advice");
  }

  const reply = composer({
    drafts,
    key: `reply:${session_id}`,
    onText: (content) => send({ content }),
    onFile: async (file) => send(await api.attachment(session_id, file)),
    // The shopper learns only that someone is typing.
    onDraft: (draft) => desk.line.send(draft ? "typing_draft" : "typing_stop", { draft: "…" }, session_id),
    onKey: menu.takeKey,
    tools: iconButton("spark", t("Suggest a reply"), suggest),
  });
  // A box of its own, so that a note can never go to the shopper by a slip.
  const note = composer({
    drafts,
    key: `note:${session_id}`,
    label: t("Write a note that only staff see"),
    onText: (content) => api.post(`${path}/notes`, { content }).then(onSent, (refusal) => (note.write(content), toast(refusal.message, "failed"))),
  });
  reply.box.placeholder = t("Write a reply, or type / for saved replies");
  reply.box.addEventListener("input", () => menu.follow(reply.box));
  reply.box.setAttribute("aria-controls", menu.id);
  note.classList.add("note");

  const blocked = h("p.blocked", t("Only whoever has this conversation can reply. Anyone can leave a note."));
  const tabs = [t("Reply"), t("Private note")].map((title, place) => h("button", { onclick: () => show(place === 1, true) }, title));
  const element = h(".reply-box", menu, h(".tabs", tabs), blocked, reply, note);
  let mayReply = false;

  function show(isNote, takeFocus) {
    tabs.forEach((tab, place) => (tab.ariaPressed = isNote === (place === 1)));
    [note.hidden, reply.hidden, blocked.hidden] = [!isNote, isNote || !mayReply, isNote || mayReply];
    if (takeFocus) (isNote ? note : reply).box.focus();
  }

  element.allowReplies = (allowed) => {
    const isNew = allowed && !mayReply;
    mayReply = allowed;
    show(tabs[1].ariaPressed === "true");
    if (isNew && note.hidden && matchMedia("(pointer: fine)").matches) setTimeout(() => reply.box.focus());
  };
  return element;
}
