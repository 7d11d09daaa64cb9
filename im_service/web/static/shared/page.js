// What the server said of this page, the browser's storage for it, and its language.
import chinese from "./zh.js";

export const { base, tenant } = document.documentElement.dataset;

/** Storage of this tenant. Where a browser refuses it, values last as long as the page. */
export function storage(prefix = "", area = "localStorage") {
  const start = `replydesk:${tenant}:${prefix}`;
  const unsaved = new Map();
  const attempt = (step) => {
    try {
      return step(window[area]);
    } catch {
      return null;
    }
  };
  return {
    get: (key) => unsaved.get(key) ?? attempt((kept) => JSON.parse(kept.getItem(start + key))),
    set(key, value) {
      if (attempt((kept) => kept.setItem(start + key, JSON.stringify(value))) === null) unsaved.set(key, value);
    },
    remove(key) {
      unsaved.delete(key);
      attempt((kept) => kept.removeItem(start + key));
    },
    values() {
      const keys = attempt((kept) => Object.keys(kept).filter((key) => key.startsWith(start))) ?? [];
      return [...keys.map((key) => this.get(key.slice(start.length))), ...unsaved.values()];
    },
  };
}

export const preferences = storage("preferences:");
const isAsked = new URLSearchParams(location.search).has("lang");
export const language = (!isAsked && preferences.get("language")) || document.documentElement.lang;
document.documentElement.lang = language;
document.documentElement.dataset.theme = preferences.get("theme") ?? "";

/** English is the key; `{}` takes the values in turn. */
export const t = (text, ...values) =>
  ((language === "zh" && chinese[text]) || text).replace(/\{\}/g, () => values.shift());

export function when(moment) {
  const date = new Date(moment);
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  return date.toLocaleString(language, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}
