// What only the shopper's side of a conversation shows.
import { fill, h, iconButton } from "../shared/dom.js";
import { AI, CUSTOMER, bodyOf, messageRow } from "../shared/messages.js";
import { t } from "../shared/page.js";

export const chips = (labels, choose) =>
  h(".chips", labels.map((label) => h("button", { onclick: () => choose(label) }, label)));

function thumbs(message, chat) {
  const buttons = [
    [1, "up", t("Helpful")],
    [-1, "down", t("Not helpful")],
  ].map(([rating, name, label]) => Object.assign(iconButton(name, label, () => rate(rating)), { rating }));
  const show = (rating) => buttons.forEach((button) => button.setAttribute("aria-pressed", button.rating === rating));
  async function rate(rating) {
    const given = { session_id: message.session_id, message_id: message.id, rating };
    if (!(await chat.attempt(() => chat.api.post("/feedback", given)))) return;
    chat.kept.set(`rated:${message.id}`, rating);
    show(rating);
    if (rating < 0) chat.offerPerson();
  }
  show(chat.kept.get(`rated:${message.id}`));
  return buttons;
}

export function rowOf(message, chat) {
  const { suggestions = [], citations } = message.extra;
  const isOwn = message.sender_type === CUSTOMER;
  const titles = suggestions.map(({ title }) => title);
  // The suggestions become buttons, so their lines leave the text.
  const text = message.extra.outcome === "clarify" ? message.content.split("\n")[0] : message.content;
  return messageRow(message, {
    isOwn,
    name: isOwn ? "" : message.sender_type === AI ? t("AI assistant") : t("Agent"),
    body: [bodyOf(message, { withPictures: true, text }), titles.length > 0 && chips(titles, (title) => chat.say(title))],
    actions: citations && thumbs(message, chat),
  });
}

export function closingRow(session_id, chat) {
  const row = h("li.closing");
  async function rate(rating) {
    if (await chat.attempt(() => chat.api.post("/rating", { session_id, rating }))) fill(row, t("Thank you for your rating."));
  }
  const stars = [1, 2, 3, 4, 5].map((rating) =>
    h("button.plain", { "aria-label": t("{} of 5", rating), onclick: () => rate(rating) }, "★"),
  );
  return fill(row, h("p", t("This conversation has ended. How did we do?")), h(".stars", stars));
}
