import { storage } from "./page.js";

const RETRY_MS = 3000;
const PATIENCE_MS = 15000;

/** Messages on their way. Each stays in storage until the server has it, and its id keeps a repeat from counting. */
export class Outbox {
  #isSending = false;
  #timer;
  #last = 0;

  constructor(owner, post, onChange) {
    Object.assign(this, { kept: storage(`outbox:${owner}:`), post, onChange });
  }

  get waiting() {
    return this.kept.values().filter(Boolean).sort((one, other) => one.at - other.at);
  }

  add(draft) {
    this.#last = Math.max(Date.now(), this.#last + 1);
    const client_id = crypto.getRandomValues(new Uint32Array(3)).join("-");
    this.retry({ type: "text", ...draft, client_id, at: this.#last });
  }

  retry(message) {
    this.kept.set(message.client_id, { ...message, refusal: "" });
    this.onChange();
    this.flush();
  }

  forget({ client_id }) {
    this.kept.remove(client_id);
  }

  async flush() {
    if (this.#isSending) return;
    this.#isSending = true;
    clearTimeout(this.#timer);
    for (let next; (next = this.waiting.find((message) => !message.refusal)); this.onChange()) {
      try {
        await this.post(next, AbortSignal.timeout(PATIENCE_MS));
        this.forget(next);
      } catch (refusal) {
        if (refusal.mayPass || refusal.code === 401) {
          this.#timer = setTimeout(() => this.flush(), RETRY_MS);
          break;
        }
        this.kept.set(next.client_id, { ...next, refusal: refusal.message });
      }
    }
    this.#isSending = false;
  }
}
