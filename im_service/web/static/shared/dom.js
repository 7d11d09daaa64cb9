// Pages are built from nodes and never from markup, so whatever a user wrote stays text.

const ICONS = {
  inbox: "M4 13l2.500-8h11l2.500 8v6H4zM4 13h5l1 2.500h4l1-2.500h5",
  book: "M5 18V6a2 2 0 0 1 2-2h12v12H7a2 2 0 0 0 0 4h12M9 8h6",
  flow: "M3 9h5v6H3zM16 3h5v6h-5zM16 15h5v6h-5zM8 12h4M16 6h-4v12h4",
  chart: "M4 4v16h16M9 16v-5M13 16V7M17 16v-3",
  check: "M12 3l7 3v6c0 4-3 7.500-7 9-4-1.500-7-5-7-9V6zM9 12l2 2 4-4",
  sliders: "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  person: "M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M5 20c1-7 13-7 14 0",
  send: "M12 19V5M6 11l6-6 6 6",
  clip: "M17 8v8a5 5 0 0 1-10 0V7a3.300 3.300 0 0 1 6.600 0v9a1.600 1.600 0 0 1-3.200 0V8",
  close: "M6 6l12 12M18 6L6 18",
  back: "M15 5l-7 7 7 7",
  up: "M4 11h4v9H4zM8 11l4-7c2 0 2.500 2 1.500 6H19c1.500 0 .500 10-2 10H8",
  down: "M4 13h4V4H4zM8 13l4 7c2 0 2.500-2 1.500-6H19c1.500 0 .500-10-2-10H8",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  spark: "M12 3c1 6 3 8 9 9-6 1-8 3-9 9-1-6-3-8-9-9 6-1 8-3 9-9",
  info: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0M12 11v5M12 8v.1",
};

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `tag` may carry classes, as in "p.muted". A key with a hyphen is an attribute, any other a property. */
export function h(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name || "div");
  if (classes.length) element.className = classes.filter(Boolean).join(" ");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  element.append(...nodes(children));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined) continue;
    if (key.includes("-")) element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...nodes(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  h("button.plain", { type: "button", title: label, "aria-label": label, onclick }, icon(name));

export const link = (url, ...children) =>
  /^https?:\/\//.test(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, children) : h("span", children);
