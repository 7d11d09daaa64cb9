// The console's pages. Each is shown only to those who have its permission.
import { t } from "../shared/page.js";
import { inboxPage } from "./inbox/page.js";
import { documentsPage } from "./knowledge/documents.js";
import { entriesPage } from "./knowledge/entries.js";
import { productsPage } from "./knowledge/products.js";
import { editorPage } from "./pipeline/editor.js";
import { historyPage } from "./pipeline/history.js";
import { casesPage } from "./quality/cases.js";
import { gapsPage } from "./quality/gaps.js";
import { scoresPage } from "./quality/scores.js";
import { failuresPage } from "./reports/failures.js";
import { feedbackPage } from "./reports/feedback.js";
import { logsPage } from "./reports/logs.js";
import { overviewPage } from "./reports/overview.js";
import { channelsPage } from "./settings/channels.js";
import { connectionsPage } from "./settings/connections.js";
import { deskPage } from "./settings/desk.js";
import { repliesPage } from "./settings/replies.js";
import { staffPage } from "./settings/staff.js";
import { widgetPage } from "./settings/widget.js";

const [VIEW, REPLY, MANAGE, KNOWLEDGE, CONFIG] = ["im:view", "im:reply", "im:staff:manage", "im:knowledge", "system:config"];
const page = (path, title, permission, render) => ({ path, title, permission, render });

export const SECTIONS = [
  { title: t("Inbox"), icon: "inbox", pages: [page("inbox", t("Inbox"), VIEW, inboxPage)] },
  {
    title: t("Knowledge"),
    icon: "book",
    pages: [
      page("knowledge", t("Entries"), KNOWLEDGE, entriesPage),
      page("documents", t("Documents"), KNOWLEDGE, documentsPage),
      page("products", t("Products"), KNOWLEDGE, productsPage),
    ],
  },
  {
    title: t("Pipeline"),
    icon: "flow",
    pages: [page("pipeline", t("Editor"), CONFIG, editorPage), page("history", t("History"), CONFIG, historyPage)],
  },
  {
    title: t("Quality"),
    icon: "check",
    pages: [
      page("gaps", t("Gaps"), KNOWLEDGE, gapsPage),
      page("cases", t("Test cases"), KNOWLEDGE, casesPage),
      page("scores", t("Scores"), KNOWLEDGE, scoresPage),
    ],
  },
  {
    title: t("Reports"),
    icon: "chart",
    pages: [
      page("reports", t("Overview"), VIEW, overviewPage),
      page("feedback", t("Feedback"), VIEW, feedbackPage),
      page("logs", t("Logs"), VIEW, logsPage),
      page("failures", t("Dead letters"), VIEW, failuresPage),
    ],
  },
  {
    title: t("Settings"),
    icon: "sliders",
    pages: [
      page("widget", t("Widget"), CONFIG, widgetPage),
      page("desk", t("Hours"), CONFIG, deskPage),
      page("staff", t("Staff"), MANAGE, staffPage),
      page("replies", t("Replies"), REPLY, repliesPage),
      page("connections", t("Models"), CONFIG, connectionsPage),
      page("channels", t("Channels"), CONFIG, channelsPage),
    ],
  },
];
