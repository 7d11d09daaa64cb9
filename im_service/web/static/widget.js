// The loader that shops paste into their pages. It styles by script, which any Content-Security-Policy allows.
(() => {
  const script = document.currentScript;
  const RESUME_MS = 20 * 60000;

  function make(tag, style, properties) {
    const element = Object.assign(document.createElement(tag), properties);
    element.style.cssText = `all:initial;box-sizing:border-box;${style}`;
    return element;
  }

  // Some browsers refuse storage outright.
  function stored(area, key, value) {
    try {
      if (value) window[area].setItem(key, value);
      return window[area].getItem(key);
    } catch {
      return value;
    }
  }

  function contextOf(given) {
    const fresh = `v_${Date.now().toString(36)}_${Math.random().toString(36).slice(2)}`;
    const idKey = "lyshop_im_visitor_id";
    const plain = (url) => url.replace(/([?&#])(\w*token|jwt)=[^&#]*&?/gi, "$1").replace(/[?&#]$/, "");
    return {
      visitor_id: stored("localStorage", idKey) || stored("localStorage", idKey, fresh),
      visitor_language: navigator.language,
      visitor_referrer: plain(document.referrer),
      visitor_url: plain(location.href),
      visitor_device: /Mobi|Android/.test(navigator.userAgent) ? "mobile" : "desktop",
      visitor_extra: { title: document.title, user_agent: navigator.userAgent },
      ...given,
    };
  }

  function init(options = {}) {
    const data = script?.dataset ?? {};
    const named = options.baseUrl || data.baseUrl || script?.src.replace(/\/im-widget\.js.*/, "") || "/";
    const base = new URL(named, location.href).href.replace(/\/$/, "");
    const origin = new URL(base).origin;
    const lang = /^zh/i.test(options.lang || data.lang || document.documentElement.lang || navigator.language) ? "zh" : "en";
    const title = options.title || (lang === "zh" ? "在线客服" : "Customer service");
    const text = options.launcherText || (lang === "zh" ? "客服" : "Chat");
    const fixed = `position:fixed;z-index:2147483000;${options.position === "left" ? "left" : "right"}:`;
    const size = (value) => (Number(value) ? `${value}px` : value);
    const narrow = matchMedia("(max-width:520px)");
    const activeKey = `replydesk:${base}:active`;

    const launcher = make(
      "button",
      `${fixed}20px;bottom:20px;height:52px;min-width:52px;padding:0 22px;border-radius:26px;background:#2563eb;` +
        "color:#fff;font:600 15px system-ui,sans-serif;cursor:pointer;box-shadow:0 6px 20px #0004;outline:revert",
      { type: "button", textContent: text },
    );
    const badge = make(
      "span",
      "display:none;position:absolute;top:-5px;right:-3px;min-width:20px;padding:0 5px;border-radius:10px;" +
        "background:#d92d20;color:#fff;font:600 12px/20px system-ui,sans-serif;text-align:center",
    );
    const frame = make("iframe", "display:none", { title });
    let isOpen = false;

    function tell() {
      const message = { type: "lyshop-im-context", context: contextOf(options.context), title, open: isOpen };
      frame.contentWindow?.postMessage({ ...message, token: options.token || data.token || "" }, origin);
    }

    function place() {
      const box = narrow.matches
        ? `${fixed}0;bottom:0;width:100%;height:100%`
        : `${fixed}20px;bottom:84px;border-radius:16px;width:min(${size(options.width || 420)},100vw - 40px);` +
          `height:min(${size(options.height || 640)},100vh - 104px);box-shadow:0 12px 48px #0004`;
      frame.style.cssText = `all:initial;${box};display:${isOpen ? "block" : "none"}`;
      launcher.setAttribute("aria-expanded", isOpen);
    }

    // The frame, and so the session, exists only once the shopper has opened the chat.
    function load() {
      if (frame.isConnected) return;
      frame.src = `${base}/chat?${new URLSearchParams({ embed: 1, lang, host: location.origin })}`;
      launcher.after(frame);
    }

    function show(open) {
      const wasLoaded = frame.isConnected;
      isOpen = open;
      if (open) load();
      place();
      if (wasLoaded) tell();
      (open ? frame : launcher).focus();
    }

    function hear(event) {
      if (event.origin !== origin || event.source !== frame.contentWindow) return;
      const { type, unread } = event.data;
      if (type === "replydesk-ready") tell();
      if (type === "replydesk-close") show(false);
      if (type === "replydesk-active") stored("sessionStorage", activeKey, Date.now());
      if (type === "replydesk-unread") {
        badge.textContent = unread > 99 ? "99+" : unread || "";
        badge.style.display = unread ? "block" : "none";
      }
    }

    function mount() {
      launcher.append(badge);
      document.body.append(launcher);
      place();
      // A chat that is going on follows the shopper to the next page, so that a reply shows its badge.
      if (Date.now() - stored("sessionStorage", activeKey) < RESUME_MS) load();
    }

    launcher.addEventListener("click", () => show(!isOpen));
    const stop = new AbortController();
    addEventListener("message", hear, { signal: stop.signal });
    narrow.addEventListener("change", place, { signal: stop.signal });
    if (document.body) mount();
    else addEventListener("DOMContentLoaded", mount, { signal: stop.signal });
    return {
      open: () => show(true),
      close: () => show(false),
      destroy() {
        stop.abort();
        launcher.remove();
        frame.remove();
      },
    };
  }

  window.LYShopIMWidget = { init };
})();
