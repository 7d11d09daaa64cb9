import { h } from "../../shared/dom.js";
import { t, when } from "../../shared/page.js";
import { button, dialog, panel, pill, row, table } from "../parts.js";
import { api } from "../staff_api.js";
import { publishing } from "./publishing.js";

const ORIGINS = { file: t("File"), command: t("Command"), console: t("Console"), config: t("LYShop's form") };

export async function historyPage({ argument }) {
  const versions = await api.get("/pipeline/history", argument ? { below: argument } : {});
  const cellsOf = ({ version, text, origin, note, created_at }, place) => {
    const isLive = !place && !argument;
    const rollBack = () => publishing(t("Roll back"), (_, force) => api.post("/pipeline/rollback", { version, force }));
    return [
      row(version, isLive && pill(t("Live"), "good")),
      created_at && when(created_at),
      ORIGINS[origin] ?? t("Built in"),
      note,
      row(button(t("View"), () => dialog(t("Version {}", version), h("pre", text)), "link"), !isLive && button(t("Roll back"), rollBack, "link")),
    ];
  };
  const older = versions.length >= 50 && versions.at(-1).version > 0 && h("a", { href: `#history/${versions.at(-1).version}` }, t("Show more"));
  return panel(t("History"), null, table([t("Version"), t("Time"), t("Source"), t("What changed"), ""], versions.map(cellsOf)), older);
}
