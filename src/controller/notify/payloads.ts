// Writes a notification as JSON, as a Slack message, or as an Adaptive Card for Teams.
import { firstLines } from "../../objects/phrases.js";
import { describeTitle, type SourceTitle } from "../../sources/source.js";
import { isAmong, parseHost } from "./hosts.js";
import type { Format, NotifyEvent } from "./notify-schema.js";

export interface Notice {
  event: NotifyEvent;
  /** Holds no value from a Secret. */
  message: string;
  revision?: string;
  source?: SourceTitle;
}

export interface Notification extends Notice {
  id: string;
  time: string;
  resource: { apiVersion: string; kind: string; namespace?: string; name: string; uid?: string };
}

const slackHosts = ["hooks.slack.com", "hooks.slack-gov.com"].map(parseHost);
const teamsHosts = ["*.api.powerplatform.com", "*.logic.azure.com", "*.webhook.office.com"].map(
  parseHost,
);

/** Slack's limit for one text. With `mostLines`, it also keeps a card under Teams' 28 KB. */
const longestText = 3000;
const mostLines = 40;

const events: Record<NotifyEvent, { phrase: string; color: string }> = {
  Halted: { phrase: "has halted", color: "Attention" },
  RolledBack: { phrase: "was rolled back", color: "Attention" },
  AwaitingApproval: { phrase: "awaits approval", color: "Accent" },
  RolledOut: { phrase: "is rolled out", color: "Good" },
  Drifted: { phrase: "has drifted", color: "Warning" },
};

export function formatOf(address: URL): Format {
  return isAmong(slackHosts, address) ? "Slack" : isAmong(teamsHosts, address) ? "Teams" : "JSON";
}

export function payloadOf(notification: Notification, format: Format): object {
  if (format === "JSON") return notification;
  const { resource, event, message, revision, source } = notification;
  const heading = `${resource.kind} ${resource.namespace}/${resource.name} ${events[event].phrase}`;
  const facts = [
    ...(source ? [`Source: ${describeTitle(source)}`] : []),
    ...(revision ? [`Revision: ${revision}`] : []),
  ];
  const lines = [...facts, ...message.split("\n")]
    .map((line) => line.replace(/\p{Cc}/gu, " ").trimEnd())
    .filter(Boolean);
  const text = firstLines(lines, mostLines).join("\n") || event;
  return format === "Slack" ? slackMessage(heading, text) : teamsCard(heading, text, event);
}

/** Slack parses no markup in `plain_text`. Its imitators show `text`, and parse none in a fence. */
function slackMessage(heading: string, given: string): object {
  const entities: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };
  const text = shortened(
    given
      .replace(/[&<>]/g, (character) => entities[character] ?? "")
      .replace(/@(?=channel|here|everyone|all)/gi, "@\u200b"),
  ).replace(/&\w*…$/, "…");
  const plain = (text: string): object => ({ type: "plain_text", text, emoji: false });
  return {
    text: [heading, "```", text.replaceAll("`", "'"), "```"].join("\n"),
    blocks: [
      // A header takes 150 characters, and a name may be longer.
      { type: heading.length > 150 ? "section" : "header", text: plain(heading) },
      { type: "section", text: plain(text) },
    ],
    unfurl_links: false,
    unfurl_media: false,
  };
}

/** A TextBlock would parse Markdown, which a TextRun does not. */
function teamsCard(heading: string, text: string, event: NotifyEvent): object {
  const paragraph = (text: string, style: object = {}): object => ({
    type: "RichTextBlock",
    inlines: [{ type: "TextRun", text, ...style }],
  });
  const content = {
    $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
    type: "AdaptiveCard",
    version: "1.2",
    msteams: { width: "Full" },
    body: [
      paragraph(heading, { weight: "Bolder", size: "Medium", color: events[event].color }),
      ...shortened(text)
        .split("\n")
        .map((line) => ({ ...paragraph(line), spacing: "Small" })),
    ],
  };
  const contentType = "application/vnd.microsoft.card.adaptive";
  return { type: "message", attachments: [{ contentType, contentUrl: null, content }] };
}

function shortened(text: string): string {
  if (text.length <= longestText) return text;
  return `${text.slice(0, longestText - 1).replace(/\p{Surrogate}$/u, "")}…`;
}
