import { h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { empty, paged, panel, pill, row, searchBox } from "../parts.js";
import { api } from "../staff_api.js";
import { outcomePill, traceView } from "../trace.js";

const SOURCES = { user: t("Shopper"), staff: t("Staff"), ai: t("AI"), system: t("System") };
const parsed = (text) => JSON.parse(text || "{}");
const sessionLink = (id) => id > 0 && h("a", { href: `#inbox/${id}` }, t("Conversation {}", id));

async function timeline(trace_id) {
  const events = (await api.get("/logs", { trace_id, size: 100 })).list.reverse();
  const step = (event) => {
    const [extra, { trace }] = [parsed(event.extra), parsed(event.meta)];
    const since = Date.parse(event.created_at) - Date.parse(events[0].created_at);
    const heading = row(h("strong", event.message), pill(SOURCES[event.source]), extra.outcome && outcomePill(extra.outcome));
    return h("li", h("span.number", `+${since} ms`), h(".stack.grow", heading, extra.query && h("p", extra.query), extra.error && h("p.danger", extra.error), trace && traceView(trace)));
  };
  return panel(t("One turn"), sessionLink(events[0]?.session_id), events.length ? h("ol.timeline", events.map(step)) : empty(t("Nothing here yet.")));
}

export function logsPage({ argument }) {
  if (argument) return timeline(argument);
  const search = searchBox(t("Search the events"), () => list.reload(1));
  const choose = (label, options) =>
    h("select", { "aria-label": label, onchange: () => list.reload(1) }, Object.entries(options).map(([value, text]) => h("option", { value }, text)));
  const source = choose(t("Source"), { "": t("Any source"), ...SOURCES });
  const level = choose(t("Level"), { "": t("Any level"), warn: t("Warnings"), error: t("Errors") });
  const cellsOf = (event) => [
    [h(event.success ? "span" : "span.danger", event.message), h("p.muted.clamp", parsed(event.extra).error ?? parsed(event.extra).query)],
    SOURCES[event.source],
    when(event.created_at),
    row(sessionLink(event.session_id), h("a", { href: `#logs/${event.trace_id}` }, t("Trace"))),
  ];
  const load = (page) => api.get("/logs", { page, keyword: search.value, source: source.value, level: level.value });
  const list = paged(load, [t("Event"), t("Source"), t("Time"), ""], cellsOf);
  return panel(t("Logs"), null, row(search, source, level), list);
}
