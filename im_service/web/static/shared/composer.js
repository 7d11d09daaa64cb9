import { h, icon, iconButton } from "./dom.js";
import { t } from "./page.js";

const TYPING_MS = 300;

/** The box to write in. What is typed there outlasts a reload. */
export function composer({ drafts, key, onText, onFile, onDraft, onKey, tools, label = t("Write a message") }) {
  const box = h("textarea", { rows: 1, maxLength: 10000, placeholder: label, "aria-label": label, value: drafts.get(key) ?? "" });
  const picker = h("input", { type: "file", hidden: true, multiple: true });
  const send = h("button.primary.send", { "aria-label": t("Send"), disabled: !box.value.trim() }, icon("send"));
  const form = h("form.composer", box, picker, tools, onFile && iconButton("clip", t("Attach a file"), () => picker.click()), send);
  const attach = async (files) => {
    for (const file of [...files]) await onFile?.(file);
  };
  let timer;

  form.write = (text) => {
    box.value = text;
    box.dispatchEvent(new Event("input"));
    box.focus();
  };
  box.addEventListener("input", () => {
    send.disabled = !box.value.trim();
    if (box.value) drafts.set(key, box.value);
    else drafts.remove(key);
    timer ??= setTimeout(() => ((timer = undefined), onDraft?.(box.value)), TYPING_MS);
  });
  box.onkeydown = (event) => {
    // Safari ends the composition before this event, and tells only by the key code.
    if (event.isComposing || event.keyCode === 229 || onKey?.(event)) return;
    if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      form.requestSubmit();
    }
  };
  box.onpaste = (event) => {
    // Spreadsheets put a picture of the cells beside their text.
    if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/rtf")) return;
    event.preventDefault();
    attach(event.clipboardData.files);
  };
  picker.onchange = () => attach(picker.files).then(() => (picker.value = ""));
  form.ondragover = (event) => event.preventDefault();
  form.ondrop = (event) => {
    if (event.dataTransfer.files.length) event.preventDefault();
    attach(event.dataTransfer.files);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!box.value.trim()) return;
    onText(box.value.trim());
    form.write("");
  };
  return Object.assign(form, { box });
}
