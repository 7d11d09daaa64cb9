// The shop's page around the frame.

const query = new URLSearchParams(location.search);
export const isEmbedded = parent !== window;
export const hostOrigin = isEmbedded
  ? query.get("host") || location.ancestorOrigins?.[0] || (document.referrer && new URL(document.referrer).origin)
  : "";

export function tellHost(type, details) {
  if (hostOrigin) parent.postMessage({ type: `replydesk-${type}`, ...details }, hostOrigin);
}

/** Gives the host's first message, if it is our loader, and passes each one to `onMessage`. */
export function hearHost(onMessage) {
  return new Promise((resolve) => {
    addEventListener("message", ({ source, origin, data }) => {
      if (source !== parent || origin !== hostOrigin || data?.type !== "lyshop-im-context") return;
      onMessage(data);
      resolve(data);
    });
    if (isEmbedded && query.has("host")) tellHost("ready");
    else resolve({});
  });
}

/** A token given in the address, which then leaves the address and the history. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token") || query.get("token");
  query.delete("token");
  if (token) history.replaceState(null, "", `${location.pathname}?${query}`);
  return token;
}
