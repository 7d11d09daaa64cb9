import { Api } from "../shared/api.js";
import { fill, h, icon, iconButton } from "../shared/dom.js";
import { t } from "../shared/page.js";
import { Chat } from "./chat.js";
import { hearHost, isEmbedded, tellHost } from "./host.js";
import { claimsOf, forgetGuest, signIn } from "./identity.js";

const api = new Api("/api/v1/im");
let chat;
let context = isEmbedded ? {} : { visitor_language: navigator.language, visitor_referrer: document.referrer };

const host = await hearHost((message) => {
  context = { ...context, ...message.context };
  chat?.setOpen(message.open ?? true);
  if (message.open !== false) chat?.visit(context).catch(() => {});
});
document.title = host.title || t("Customer service");
addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && tellHost("close"));

function show(state, person, ...parts) {
  const close = "open" in host && iconButton("close", t("Close the chat"), () => tellHost("close"));
  const header = h("header", h("span.logo", icon("spark")), h(".grow", h("h1", document.title), state), person, close);
  fill(document.body, h("main.chat", header, parts));
}

const explain = (text) => show(null, null, h("p.empty", { role: "status" }, text));

api.onSignedOut = () => {
  if (claimsOf(api.token).source !== "guest") return explain(t("Your sign-in has run out. Please log in again."));
  forgetGuest();
  location.reload();
};

async function start() {
  try {
    await signIn(api, host.token);
    chat = new Chat(api);
  } catch (refusal) {
    if (refusal.mayPass) setTimeout(start, 2000);
    return explain(refusal.mayPass ? t("Connecting…") : t("Please log in to chat with us."));
  }
  show(chat.state, chat.person, chat.banner, chat.transcript.element, chat.form);
  chat.setOpen(host.open ?? true);
  chat.start(context);
}

start();
