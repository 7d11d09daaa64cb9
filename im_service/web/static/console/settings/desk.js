import { h } from "../../shared/dom.js";
import { language, t } from "../../shared/page.js";
import { field, form, panel } from "../parts.js";
import { api } from "../staff_api.js";
import { saveOptions } from "./widget.js";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const A_MONDAY = [2024, 0, 1];

export async function deskPage() {
  const options = await api.get("/options");
  const dayName = (place) => new Date(A_MONDAY[0], A_MONDAY[1], A_MONDAY[2] + place).toLocaleDateString(language, { weekday: "long" });
  const zones = Object.fromEntries([options.time_zone, ...Intl.supportedValuesOf("timeZone")].map((zone) => [zone, zone]));
  const fields = [
    h("p.muted", t("Write hours as 09:00-12:00, 13:00-18:00. A day left empty is closed; with all empty, you are always open.")),
    h(".fields", DAYS.map((day, place) => field(dayName(place), day, { value: options.opening_hours[day]?.join(", ") ?? "" }))),
    field(t("Message when nobody is on"), "away_message", { value: options.away_message, rows: 2 }),
    h(
      ".fields",
      field(t("Time zone"), "time_zone", { options: { ...zones, "": t("The server's") }, value: options.time_zone }),
      field(t("Close a silent chat after (minutes)"), "idle_minutes", { type: "number", step: "any", value: options.idle_minutes }),
      field(t("Reassign an absent agent's chats after (seconds)"), "agent_timeout_seconds", { type: "number", value: options.agent_timeout_seconds }),
    ),
  ];
  function save({ away_message, time_zone, idle_minutes, agent_timeout_seconds, ...days }) {
    const spans = Object.entries(days).map(([day, text]) => [day, text.replaceAll("：", ":").replace(/\s*[-–~]\s*/g, "-").split(/[,，\s]+/).filter(Boolean)]);
    const opening_hours = Object.fromEntries(spans.filter(([, list]) => list.length));
    return saveOptions({ away_message, time_zone, idle_minutes, agent_timeout_seconds, opening_hours });
  }
  return panel(t("Opening hours"), null, form(fields, t("Save"), save));
}
