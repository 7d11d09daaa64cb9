import { composer } from "../shared/composer.js";
import { fill, h, icon } from "../shared/dom.js";
import { Line } from "../shared/line.js";
import { AI, CUSTOMER, Transcript, fromFrame, fromRest, typingRow, waitingRow } from "../shared/messages.js";
import { Outbox } from "../shared/outbox.js";
import { language, storage, t } from "../shared/page.js";
import { tellHost } from "./host.js";
import { claimsOf } from "./identity.js";
import { chips, closingRow, rowOf } from "./rows.js";

const SHOWN_AFTER_RELOAD = 200;
const [WAITING, CLOSED] = [1, 3];

export class Chat {
  transcript = new Transcript();
  banner = h(".banner", { role: "status" });
  state = h("p");
  #session;
  #messages = [];
  #typing = null; // text so far, or "" for dots
  #offersPerson = false;
  #isDown = false;
  #problem = "";
  #isOpen = true;

  constructor(api) {
    const user = claimsOf(api.token).user_id;
    this.api = api;
    this.kept = storage(`customer:${user}:`);
    const post = async ({ type, ...draft }, signal) => this.#add(fromRest(await api.post("/messages", { msg_type: type, ...draft }, signal)));
    this.outbox = new Outbox(`customer:${user}`, post, () => this.#show());
    this.person = h("button.person", { onclick: () => this.#askForPerson() }, icon("person"), t("Talk to a person"));
    this.form = composer({
      drafts: this.kept,
      key: "draft",
      onText: (text) => this.say(text),
      onFile: (file) => this.attempt(async () => this.outbox.add(await api.attachment((await this.visit()).id, file))),
      onDraft: (draft) => this.#session?.staff_id && this.line?.send(draft ? "typing_draft" : "typing_stop", { draft }),
    });
  }

  async start(context) {
    this.#show();
    this.outbox.flush();
    await this.visit(context).catch(() => {});
    this.line = new Line(this.api, (frame) => this.#hear(frame), this.kept.get("since") ?? 0);
  }

  async visit(context = {}) {
    const fields = Object.entries(context).map(([name, value]) => [name, typeof value === "object" ? JSON.stringify(value) : value]);
    this.#session = await this.api.get("/session", { ...Object.fromEntries(fields), lang: language });
    return this.#session;
  }

  setOpen(isOpen) {
    this.#isOpen = isOpen;
    if (isOpen && matchMedia("(pointer: fine)").matches) this.form.box.focus();
    this.#show();
  }

  say(content) {
    this.#offersPerson = false;
    this.outbox.add({ content });
    this.transcript.toEnd();
  }

  offerPerson() {
    this.#offersPerson = true;
    this.#show();
  }

  /** Whether the step worked. If not, the banner says why. */
  async attempt(step) {
    this.#problem = await step().then(() => "", (refusal) => refusal.message);
    this.#show();
    return !this.#problem;
  }

  #askForPerson() {
    this.attempt(() => this.api.post("/to-human"));
  }

  async #greet() {
    const { text, questions } = await this.api.get("/welcome");
    this.suggested = chips(questions, (question) => this.say(question));
    fill(this.transcript.head, h(".message.other", h(".bubble", text || t("Hello! How can we help?")), this.suggested));
    this.#show();
  }

  #add(message) {
    if (message.client_id) this.outbox.forget(message);
    if (!this.transcript.add(message.id, message.id, () => rowOf(message, this))) return;
    this.#messages.push(message);
    if (message.sender_type !== CUSTOMER) this.#typing = null;
    this.#offersPerson = ["no_answer", "clarify", "failed", "busy"].includes(message.extra.outcome);
    const first = this.#messages.at(-SHOWN_AFTER_RELOAD);
    if (first) this.kept.set("since", first.id);
    if (this.line?.isUp) tellHost("active");
  }

  #hear(frame) {
    const { type, payload, session_id } = frame;
    if (type === "msg") this.#add(fromFrame(frame));
    if (type === "session" && payload.updated_at >= (this.#session?.updated_at ?? "")) this.#session = payload;
    if (type === "typing" || type === "typing_draft") this.#typing ||= "";
    if (type === "delta") this.#typing = (payload.index ? this.#typing ?? "" : "") + payload.text;
    if (["typing_stop", "close", "down"].includes(type)) this.#typing = null;
    if (type === "close" && this.#messages.length) {
      this.transcript.add(`closed ${session_id}`, this.#messages.at(-1).id + 0.5, () => closingRow(session_id, this));
    }
    if (type === "down" || type === "ready") this.#catchUp(type === "down").catch(() => {});
    if (this.line?.isUp || type === "down") this.#show();
  }

  /** While the socket is down, each attempt to reconnect also fetches by HTTP, which may still work. */
  async #catchUp(isDown) {
    this.#isDown = isDown;
    this.outbox.flush();
    const { id } = await this.visit();
    if (isDown) (await this.api.get("/messages", { session_id: id })).list.reverse().forEach((each) => this.#add(fromRest(each)));
    this.#show();
    if (!this.suggested) await this.#greet();
  }

  #show() {
    const { mode = "ai", status, queue_position } = this.#session ?? {};
    const withAi = mode === "ai" || status === CLOSED;
    const waiting = this.outbox.waiting;
    const queue = status === WAITING && t("You are number {} in the queue.", queue_position);
    const down = this.#isDown && t("Reconnecting… Your messages are kept, and will be sent.");
    this.banner.textContent = this.#problem || down || queue || "";
    this.state.textContent = withAi ? t("AI assistant") : queue ? t("Waiting for a person") : t("A person is with you");
    this.person.hidden = !withAi;
    if (this.suggested) this.suggested.hidden = this.#messages.length + waiting.length > 0 || !withAi;
    this.transcript.showTail(
      waiting.map((message) => waitingRow(message, this.outbox)),
      this.#typing !== null && typingRow(this.#typing),
      this.#offersPerson && withAi && h("li.message.other", chips([t("Yes, get me a person")], () => this.#askForPerson())),
    );
    const theirs = this.#messages.filter(({ sender_type }) => sender_type > CUSTOMER && sender_type <= AI);
    if (this.#isOpen && theirs.length) this.kept.set("read", theirs.at(-1).id);
    tellHost("unread", { unread: theirs.filter(({ id }) => id > this.kept.get("read")).length });
  }
}
