import { h } from "../../shared/dom.js";
import { t } from "../../shared/page.js";
import { loading, panel, row, table } from "../parts.js";
import { chart, periodPicker } from "../reports/charts.js";
import { api } from "../staff_api.js";

const BEFORE_HAND_OFF = {
  at_once: t("Before asking anything"),
  no_answer: t("After no answer"),
  clarify: t("After “did you mean”"),
  thumbs_down: t("After an answer rated down"),
  answer: t("After an answer"),
  tool_call: t("During a look-up"),
  failed: t("After a failure"),
  busy: t("While the AI was busy"),
  ai_off: t("While the AI was off"),
};

function groups(title, heading, listed) {
  const cellsOf = ({ name, up, down, faithfulness, relevance }) => [name, up, down, faithfulness ?? "–", relevance ?? "–"];
  return panel(title, null, table([heading, t("Helpful"), t("Not helpful"), t("Faithfulness"), t("Relevance")], listed.map(cellsOf)));
}

export function scoresPage() {
  const period = periodPicker(() => report.reload());
  const report = loading(async () => {
    const found = await api.get("/quality", { days: period.value });
    const labels = found.by_day.map(({ name }) => name.slice(5));
    const daily = (name) => found.by_day.map((day) => day[name]);
    const causes = Object.entries(found.hand_off_causes).map(([cause, count]) => [BEFORE_HAND_OFF[cause], count]);
    return h(
      ".halves",
      await chart(t("Rated by shoppers"), labels, { [t("Helpful")]: daily("up"), [t("Not helpful")]: daily("down") }),
      await chart(t("Graded by the chat model"), daily("judged").some(Boolean) ? labels : [], { [t("Faithfulness")]: daily("faithfulness"), [t("Relevance")]: daily("relevance") }),
      groups(t("Worst entries"), t("Entry"), found.worst_entries),
      panel(t("When shoppers asked for a person"), null, table([t("Time"), t("Hand-offs")], causes)),
      groups(t("By channel"), t("Channel"), found.by_channel),
      groups(t("By pipeline version"), t("Version"), found.by_version),
    );
  });
  return [row(period), report];
}
