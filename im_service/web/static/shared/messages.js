// Messages as both the chat and the inbox show them.
import { fill, h, icon, link } from "./dom.js";
import { base, t, when } from "./page.js";

export const [SYSTEM, CUSTOMER, STAFF, AI] = [0, 1, 2, 3];

export const fromFrame = ({ session_id, payload }) => ({
  extra: {},
  ...payload,
  session_id,
  id: Number(payload.msg_id),
  type: payload.msg_type,
});
export const fromRest = (message) => ({ ...message, extra: JSON.parse(message.extra || "{}") });

export function linked(text) {
  return text.split(/(https?:\/\/[!#-;=?-~]*[\w/=#])/).map((part, place) => (place % 2 ? link(part, part) : part));
}

function card({ title, url, image }, details, withPictures) {
  return h(
    ".card",
    withPictures && image && h("img", { src: image, alt: "", referrerPolicy: "no-referrer" }),
    h("", h("strong", link(url, title)), h("p", details.filter(Boolean).join(" · "))),
  );
}

function stockOf({ stock }) {
  if (stock === null) return "";
  return stock > 0 ? t("{} in stock", stock) : t("Out of stock");
}

/** Staff's pages leave out cards' pictures, which would tell a stranger's server who is looking. */
export function bodyOf({ type, content, extra = {} }, { withPictures = false, text = content } = {}) {
  const file = { href: `${base}/api/v1/im/files/${extra.file_path}`, target: "_blank", rel: "noopener" };
  if (type === "image") return h("a.picture", file, h("img", { src: file.href, alt: content }));
  if (type === "file") return h("a.bubble.file", file, icon("file"), extra.file_name ?? content);
  if (type === "product_card") return card({ title: content, ...extra }, [extra.price], withPictures);
  if (type === "order_card") {
    return card({ title: content, ...extra }, [extra.order_no, extra.status, extra.amount], withPictures);
  }
  const products = extra.products ?? [];
  const sources = (extra.citations ?? []).filter(({ id, source }) => !["products", "tools"].includes(source) && !products.some((p) => p.id === id));
  // Without a chat model the text only lists the products, for channels that have no cards.
  const onlyLists = products.length && text.split("\n").every((line) => products.some((p) => line.startsWith(p.title)));
  return [
    !onlyLists && h(".bubble", linked(text)),
    products.map((product) => card(product, [product.price, stockOf(product), product.sku], withPictures)),
    sources.map(({ id, title, source, location }) =>
      h("p.source", { title: [source, location].filter(Boolean).join(", ") }, icon("book"), link(id, title)),
    ),
  ];
}

export function messageRow(message, { isOwn, name, body, actions }) {
  if (message.sender_type === SYSTEM || message.type === "system") return h("li.notice", message.content);
  const stamp = [name, when(message.created_at)].filter(Boolean).join(" · ");
  return h(`li.message.${isOwn ? "own" : "other"}`, body, h(".meta", h("span", stamp), actions));
}

export function waitingRow(message, outbox) {
  const remove = () => (outbox.forget(message), outbox.onChange());
  const state = message.refusal
    ? [
        h("span.danger", message.refusal),
        h("button.link", { onclick: () => outbox.retry(message) }, t("Try again")),
        h("button.link", { onclick: remove }, t("Delete")),
      ]
    : t("Sending…");
  return h("li.message.own.waiting", bodyOf(message), h(".meta", state));
}

export const typingRow = (text = "") =>
  h("li.message.other.typing", h(".bubble", text || h("span.dots", { role: "img", "aria-label": t("Typing") }, h("i"), h("i"), h("i"))));

/** A scrolling list in the order of `place`, which stays at its end unless the reader has scrolled up. */
export class Transcript {
  #rows = new Map();
  #follows = true;

  constructor() {
    this.head = h("");
    this.list = h("ol");
    this.tail = h("ol");
    const content = h(".thread", this.head, h("", { role: "log", "aria-label": t("Conversation") }, this.list), this.tail);
    const view = (this.element = h(".transcript", { tabIndex: 0 }, content));
    let top = 0;
    view.onscroll = () => {
      const isAtEnd = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
      if (isAtEnd || view.scrollTop < top) this.#follows = isAtEnd;
      top = view.scrollTop;
    };
    const sizes = new ResizeObserver(() => this.#follows && this.toEnd());
    sizes.observe(content);
    sizes.observe(view);
  }

  toEnd() {
    this.#follows = true;
    this.element.scrollTop = this.element.scrollHeight;
  }

  /** Whether it was new. */
  add(key, place, makeRow) {
    if (this.#rows.has(key)) return false;
    const row = Object.assign(makeRow(), { place });
    let before = this.list.lastChild;
    while (before && before.place > place) before = before.previousSibling;
    this.list.insertBefore(row, before ? before.nextSibling : this.list.firstChild);
    this.#rows.set(key, row);
    return true;
  }

  showTail(...rows) {
    fill(this.tail, rows);
  }
}
