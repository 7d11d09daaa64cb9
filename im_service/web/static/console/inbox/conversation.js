import { fill, h, iconButton } from "../../shared/dom.js";
import { AI, CUSTOMER, Transcript, bodyOf, fromFrame, fromRest, messageRow, typingRow, waitingRow } from "../../shared/messages.js";
import { t, when } from "../../shared/page.js";
import { afterPause, button, field, formDialog } from "../parts.js";
import { api, can, colleagues, me, staffName } from "../staff_api.js";
import { contextOf } from "./context.js";
import { CLOSED, WAITING, desk, isMine, isWithAi, nameOf } from "./desk.js";
import { replyBox } from "./reply_box.js";

function stateOf(session) {
  if (session.status === WAITING) return t("Number {} in the queue", session.queue_position);
  if (session.status === CLOSED) return t("Closed");
  if (isWithAi(session)) return t("With the AI");
  return isMine(session) ? t("Assigned to you") : t("With {}", staffName(session.staff_id));
}

function rowOf(message) {
  const { sender_type, sender_id, extra } = message;
  const name = sender_type === AI ? t("AI assistant") : sender_id ? staffName(sender_id) : t("Auto-reply");
  const isOwn = sender_type !== CUSTOMER;
  const actions = extra.trace_id && h("a", { href: `#logs/${extra.trace_id}` }, t("Trace"));
  const row = messageRow(message, { isOwn, name: isOwn && name, body: bodyOf(message), actions });
  row.classList.toggle("by-ai", sender_type === AI);
  return row;
}

function noteRow({ staff_id, content, created_at }) {
  const by = staff_id ? `${t("Private note")} · ${staffName(staff_id)}` : "Replydesk";
  return h("li.message.own.note", h(".bubble", content), h(".meta", `${by} · ${when(created_at)}`));
}

async function askWhom(transfer) {
  await desk.loadColleagues();
  const free = [...colleagues.values()].filter((each) => each.admin_id !== me.admin_id && each.is_online && each.current_load < each.max_load);
  const options = Object.fromEntries(free.map((each) => [each.admin_id, `${staffName(each.admin_id)} (${each.current_load}/${each.max_load})`]));
  const hint = !free.length && t("No colleague is online with room for another conversation.");
  const fields = [
    field(t("Colleague"), "to_staff_id", { options, required: true, hint }),
    field(t("Remark"), "remark", { maxLength: 255, hint: t("The shopper sees it too.") }),
  ];
  formDialog(t("Transfer"), fields, transfer, t("Transfer"));
}

export function conversation(id, signal, onMoved) {
  const path = `/sessions/${id}`;
  const session = () => desk.sessions.get(id);
  const transcript = new Transcript();
  const [state, actions, context] = [h("p.muted"), h(".actions"), h("aside.context", { "aria-label": t("Details") })];
  const box = can("im:reply") && replyBox(id, () => transcript.toEnd());
  let [draft, shown] = ["", ""];

  // Notes and messages are numbered apart, so time orders them, and the id breaks ties.
  const place = (record) => Date.parse(record.created_at) + (record.id % 1000) / 1000;
  const add = (message) => transcript.add(message.id, place(message), () => rowOf(message));

  async function load(page = 1) {
    const { list, total, size } = await api.get(`${path}/messages`, { page, size: 100 });
    list.forEach((message) => add(fromRest(message)));
    fill(transcript.head, total > page * size && h("p.notice", button(t("Show earlier messages"), () => load(page + 1), "link")));
  }

  async function loadNotes() {
    for (const note of await api.get(`${path}/notes`)) transcript.add(`note ${note.id}`, place(note), () => noteRow(note));
  }

  const markRead = afterPause(() => !signal.aborted && !document.hidden && session()?.unread_count && api.get(`${path}/messages`, { size: 1 }));

  async function act(action, body) {
    await api.post(`${path}/${action}`, body);
    desk.keep(await api.get(path));
    if (action === "accept" || action === "take-over") onMoved(session());
  }

  function buttonsFor(now) {
    const mayClose = now.status !== CLOSED && (isMine(now) || !now.staff_id || can("im:staff:manage"));
    return [
      now.status === WAITING && button(t("Accept"), () => act("accept"), "primary"),
      isWithAi(now) && button(t("Take over"), () => act("take-over"), "primary"),
      isMine(now) && [button(t("Transfer"), () => askWhom((to) => act("transfer", to))), button(t("Hand back"), () => act("hand-back"))],
      mayClose && button(t("End chat"), () => act("close")),
    ];
  }

  function show() {
    const now = session();
    if (!now) return (location.hash = "#inbox");
    state.textContent = stateOf(now);
    transcript.showTail(
      desk.outbox.waiting.filter((each) => each.session_id === id).map((each) => waitingRow(each, desk.outbox)),
      draft && isMine(now) && typingRow(draft),
    );
    const signature = JSON.stringify([now.status, now.staff_id, now.mode, now.visitor_url, now.rating]);
    if (signature === shown) return;
    shown = signature;
    fill(actions, can("im:reply") && buttonsFor(now));
    fill(context, contextOf(now));
    if (box) box.allowReplies(isMine(now));
  }

  function hear({ detail: frame }) {
    if (frame.type === "ready") return Promise.all([load(), loadNotes()]);
    if (frame.session_id !== id) return;
    if (frame.type === "typing_draft" || frame.type === "typing_stop") draft = frame.payload.draft ?? "";
    if (frame.type === "note") loadNotes();
    if (frame.type !== "msg") return;
    const message = fromFrame(frame);
    if (message.client_id) desk.outbox.forget(message);
    if (message.sender_type === CUSTOMER) (draft = ""), markRead();
    add(message);
  }

  desk.addEventListener("change", show, { signal });
  desk.addEventListener("frame", hear, { signal });
  desk.addEventListener("sent", ({ detail }) => detail.session_id === id && add(detail), { signal });
  document.addEventListener("visibilitychange", markRead, { signal });
  show();
  load().then(loadNotes);
  const back = iconButton("back", t("Back"), () => (location.hash = "#inbox"));
  const details = iconButton("info", t("Details"), () => (details.ariaExpanded = context.classList.toggle("shown")));
  back.classList.add("back");
  details.classList.add("details");
  const header = h("header", back, h(".grow", h("h2", nameOf(session())), state), actions, details);
  return [h("section.conversation", header, transcript.element, box), context];
}
