// Renders plans as a comment for a pull request: totals, deletions and recreations, folded diffs.
import type { Plan, PlanEntry } from "../../objects/change-set.js";
import { count } from "../../objects/phrases.js";
import { totalsOf } from "./entry-lines.js";
import {
  codeLine,
  codeSpan,
  fairShare,
  fenced,
  noticeSize,
  headingOf,
  sizeOf,
  cutToFit,
} from "./markdown.js";
import { planBlocks, planTotals, spaced, summaryLine, type PlanView } from "./plan-lines.js";

/** One plan, such as that of a set on a group of clusters. */
export interface PlanSection {
  title: string;
  plan: Plan;
  /** Stands beside the plan's totals. */
  note?: string;
}

interface MarkdownOptions extends PlanView {
  heading: string;
  /** Why the run failed, or a part of it. */
  error?: string;
  /** Lines that come before the plans. */
  preface?: readonly string[];
  warnings?: readonly string[];
  footer?: string;
}

/** GitHub refuses a comment of more than 65,536 characters. */
export const longestComment = 65_000;
/** Enough for the headings, fences and tags of one part, beside any title. */
const frameSize = 200;
const warningsSize = 4000;
const prefaceSize = 12_000;
/** With less than this, a diff or a section shows too little to be of use. */
const least = { block: 400, section: 2000 };

/** Every string that is passed in is shown as text. With a last newline, the result still fits. */
export function planMarkdown(sections: readonly PlanSection[], options: MarkdownOptions): string {
  const { heading, error, footer, preface = [], warnings = [] } = options;
  const hasFailed = error !== undefined;
  const parts = [headingOf(heading, error)];
  if (preface.length > 0) parts.push(fenced(cutToFit(preface.map(codeLine), prefaceSize), "text"));
  const last = footer === undefined ? [] : [`> ${codeSpan(footer)}`];
  const room = (): number => longestComment - sizeOf([...parts, ...last]) - 2 * frameSize;

  if (sections.length === 0 && !hasFailed) parts.push("Nothing was planned.");
  if (sections.length > 0) {
    const entries = sections.flatMap(({ plan }) => plan.entries);
    const across = sections.length > 1 ? `, in ${sections.length} plans` : "";
    parts.push(`**${totalsText(entries, hasFailed)}**${across}`);
    const warned = cutToFit(
      [...new Set(warnings)].map((it) => codeLine(`warning: ${it}`)),
      warningsSize,
    );
    if (warned.length > 0) parts.push(fenced(warned, "text"));
    // However many plans there are, their list leaves the deletions two thirds of the room.
    const needed = sizeOf(sections.flatMap(lossesOf)) + 3 * frameSize;
    parts.push(sectionList(sections, hasFailed, Math.max(room() / 3, room() - needed)));
    parts.push(...lossParts(sections, room() - noticeSize));
    parts.push(...diffParts(sections, options, room()));
  }
  return [...parts, ...last].join("\n\n");
}

/** Only Keelson's own words and numbers. */
function totalsText(entries: readonly PlanEntry[], hasFailed: boolean): string {
  const unchecked = entries.filter(({ validated }) => validated === false).length;
  const totals = hasFailed ? `Part of the plan: ${totalsOf(entries)}` : planTotals(entries);
  return unchecked > 0 ? `${totals}; ${unchecked} not validated` : totals;
}

function sectionList(sections: readonly PlanSection[], hasFailed: boolean, room: number): string {
  const items = sections.map(({ title, plan, note }) => {
    const totals = totalsText(plan.entries, hasFailed).replace(/^(Part of the p|P)lan: /, "");
    const after = [sections.length > 1 && totals, note !== undefined && codeSpan(note)];
    return [`- ${codeSpan(title)}`, ...after.filter(Boolean)].join(" – ");
  });
  return cutToFit(items, room, (rest) => `- … ${count(rest, "more plan")} cut to fit`).join("\n");
}

/** The lines of a plan's deletions and recreations, under its title. */
function lossesOf({ title, plan }: PlanSection): string[] {
  const linesOf = (action: string, mark: string): string[] =>
    plan.entries
      .filter((entry) => entry.action === action)
      .map((entry) => `${mark} ${summaryLine(entry, plan.namespace).text}`);
  const lines = [...linesOf("deleted", "-"), ...linesOf("recreated", "!")];
  return lines.length > 0 ? [`# ${title}`, ...lines].map(codeLine) : [];
}

function lossParts(sections: readonly PlanSection[], room: number): string[] {
  const blocks = sections.map(lossesOf).filter((lines) => lines.length > 0);
  if (blocks.length === 0) return [];
  const lines = cutToFit(shortened(blocks, room - frameSize).flat(), room - frameSize);
  return ["### Deletions and recreations", fenced(lines, "diff")];
}

function diffParts(sections: readonly PlanSection[], view: PlanView, room: number): string[] {
  const shown = sections.flatMap(({ title, plan }) => {
    const blocks = planBlocks(plan, view).map((block) => block.map(({ text }) => codeLine(text)));
    const heading = `### ${sections.length > 1 ? codeSpan(title) : "Changes"}`;
    const frame = heading.length + frameSize;
    const size = frame + sizeOf(blocks.flat()) + blocks.length;
    return blocks.length > 0 ? { heading, blocks, frame, size } : [];
  });
  const sizes = shown.map(({ size }) => size);
  const share = Math.max(least.section, fairShare(sizes, room - noticeSize));
  const parts: string[] = [];
  let left = room - noticeSize;
  for (const [at, { heading, blocks, frame, size }] of shown.entries()) {
    const allowed = Math.min(share, size);
    if (allowed > left) {
      const rest = count(shown.length - at, "plan");
      return [...parts, `The changes of ${rest} are cut to fit.`];
    }
    const label = `${view.summary ? "Objects" : "Diffs"}${allowed < size ? ", cut to fit" : ""}`;
    const part = `${heading}\n\n${details(label, blocks, allowed - frame)}`;
    parts.push(part);
    left -= part.length + 2;
  }
  return parts;
}

function details(label: string, blocks: readonly string[][], room: number): string {
  const short = shortened(blocks, room - blocks.length);
  const lines = spaced(short.map((block) => block.map((text) => ({ text }))));
  const body = cutToFit(
    lines.map(({ text }) => text),
    room,
  );
  return `<details><summary>${label}</summary>\n\n${fenced(body, "diff")}\n\n</details>`;
}

/** Cuts the longest blocks, so that one does not crowd out the rest. Each keeps its first line. */
function shortened(blocks: readonly string[][], room: number): string[][] {
  const share = Math.max(least.block, fairShare(blocks.map(sizeOf), room));
  return blocks.map(([first = "", ...rest]) => {
    const left = share - first.length - 1;
    return [first, ...cutToFit(rest, Math.max(noticeSize, left))];
  });
}
