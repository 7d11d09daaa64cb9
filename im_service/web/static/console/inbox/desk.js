// The sessions, kept current by the socket whichever page is open.
import { Line } from "../../shared/line.js";
import { CUSTOMER, fromRest } from "../../shared/messages.js";
import { Outbox } from "../../shared/outbox.js";
import { t } from "../../shared/page.js";
import { api, can, colleagues, me } from "../staff_api.js";
import { alertStaff } from "./alerts.js";

export const [WAITING, SERVING, CLOSED] = [1, 2, 3];
export const isMine = (session) => session.status === SERVING && session.staff_id === me.admin_id;
export const isWithAi = (session) => session.status === SERVING && session.mode === "ai";
export const nameOf = ({ user_id }) => (user_id < 0 ? t("Visitor {}", -user_id) : t("Customer {}", user_id));

const MOST_KEPT = 2000;

/** Emits "change", and "frame" and "sent" with their details. */
class Desk extends EventTarget {
  sessions = new Map();
  isDown = false;
  #isDue = false;

  get needingMe() {
    return [...this.sessions.values()].filter((each) => each.status === WAITING || (isMine(each) && each.unread_count)).length;
  }

  start() {
    const post = async (draft, signal) => this.#emit("sent", fromRest(await api.post(`/sessions/${draft.session_id}/reply`, draft, signal)));
    this.outbox = new Outbox(`staff:${me.admin_id}`, post, () => this.#changed());
    this.line = new Line(api, (frame) => this.#hear(frame));
  }

  keep(...sessions) {
    for (const session of sessions) {
      const known = this.sessions.get(session.id);
      if (!known || Date.parse(session.updated_at) >= Date.parse(known.updated_at)) this.sessions.set(session.id, session);
    }
    // A console stays open for days, and most of what it hears of is the AI's.
    for (const [id, session] of this.sessions) {
      if (this.sessions.size <= MOST_KEPT) break;
      if (id !== this.openId && (session.status === CLOSED || isWithAi(session))) this.sessions.delete(id);
    }
    this.#changed();
  }

  async loadColleagues() {
    if (!can("im:reply")) return;
    const listed = await api.get("/colleagues");
    colleagues.clear();
    for (const each of listed) colleagues.set(each.admin_id, each);
    this.#changed();
  }

  async #snapshot() {
    const before = new Map(this.sessions);
    const fresh = await api.get("/sessions");
    for (const [id, session] of before) if (this.sessions.get(id) === session && id !== this.openId) this.sessions.delete(id);
    this.keep(...fresh);
    this.outbox.flush();
    await this.loadColleagues();
  }

  #hear(frame) {
    const { type, payload, session_id } = frame;
    const known = this.sessions.get(session_id);
    if (type === "ready" || type === "down") this.isDown = type === "down";
    if (type === "ready") this.#snapshot();
    if (type === "down") api.get("/me").catch(() => {}); // signs out if the token is the cause
    if (type === "staff") this.loadColleagues();
    if (type === "erased") this.sessions.delete(session_id);
    if (type === "session") this.keep(payload);
    if (type === "session" && payload.status === WAITING && known?.status !== WAITING) alertStaff(session_id, nameOf(payload), t("Waiting for a person"));
    if (type === "assign" && ["new", "transfer_in"].includes(payload.action)) alertStaff(session_id, nameOf(payload), t("Assigned to you"));
    if (type === "msg" && payload.sender_type === CUSTOMER && known && isMine(known)) alertStaff(session_id, nameOf(known), payload.content);
    this.#emit("frame", frame);
    this.#changed();
  }

  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  #changed() {
    if (this.#isDue) return;
    this.#isDue = true;
    setTimeout(() => ((this.#isDue = false), this.#emit("change")), 30);
  }
}

export const desk = new Desk();
