// Turns helm's standard error into errors and warnings that show no Secret value.
import { causeIn } from "../kustomize/kustomize-errors.js";
import { mask } from "../../masking/text-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import { firstLines } from "../../objects/phrases.js";
import { printable } from "../../objects/printable.js";
import { howToGetHelm } from "./helm-program.js";
import { maskerFor } from "./message-masking.js";

interface MessageContext {
  subject: string;
  /** What no message may show. */
  secrets: readonly string[];
  /** Why a request of helm's failed, if one did. */
  failure?: KeelsonError;
}

const mostLines = 20;
const withheld = "its messages are not shown, since it read too many Secret values to mask";

/** Before 3.13, `--dry-run` took no value. */
const tooOld = /^Error: (unknown flag|invalid argument "server" for "--dry-run")/m;

/** One step of the way from a template to the action that failed, in Helm 3's form or Helm 4's. */
const frame = /(?<!\S)([^\s:"]{1,500}:\d+):\d+:?\s+executing "[^"\n]*" at <([^\n]{0,1000}?)>:\s+/g;

type Rewrite = (text: string) => string | undefined;

/** The first that has something to say counts. */
const rewrites: Rewrite[] = [
  templateError,
  schemaViolations,
  (text) =>
    /^(?:parse|execution) error at \((.*?:\d+)(?::\d+)?\): (.*)/s.exec(text)?.slice(1).join(": "),
  (text) => {
    const [, names] = /missing in charts\/ directory: (.*)/.exec(text) ?? [];
    return (
      names && `charts/ lacks the dependencies ${names}; run "helm dependency build" on the chart`
    );
  },
  (text) => {
    const [, range, actual] =
      /^chart requires kubeVersion: (.*) which is incompatible with Kubernetes (.*)/.exec(text) ??
      [];
    return (
      range &&
      `it needs Kubernetes ${range}, but the cluster runs ${actual}; choose another version of the chart`
    );
  },
  (text) =>
    /^release name (check failed|is invalid|")/.test(text)
      ? "the set's name is the release's, which Helm limits to 53 characters; choose a shorter one"
      : undefined,
  (text) => (text.startsWith("library charts are not") ? libraryChart : undefined),
];

export const libraryChart =
  "it is a library chart, which has no objects; apply a chart that depends on it";

export function helmError(stderr: string, context: MessageContext): KeelsonError {
  if (tooOld.test(stderr.slice(0, 200))) {
    return new KeelsonError("InvalidConfig", `the helm on PATH is too old; ${howToGetHelm}`);
  }
  const { subject, failure } = context;
  // What comes before the error is helm's log of the same.
  const text = stderr
    .slice(Math.max(0, stderr.search(/^Error: /m)))
    .replace(/^Error: (?:[A-Z]+ FAILED: )?/, "")
    .replaceAll(/http:\/\/127\.0\.0\.1:\d+\/[\da-f-]{36}/g, "");
  const problem = invalidYaml(text) ?? problemIn(text, context.secrets);
  const advice = failure?.code === "Forbidden" ? "; the chart's lookup needs that right" : "";
  const message = `${subject}: ${printable(problem)}${advice}`;
  return new KeelsonError(failure?.code ?? "InvalidInput", message, {
    retryable: failure?.retryable,
  });
}

function problemIn(error: string, secrets: readonly string[]): string {
  const masker = maskerFor(error, secrets);
  if (!masker) return `helm failed; ${withheld}`;
  const text = masker.before(error).trim();
  const problem = rewrites.reduce<string | undefined>((found, it) => found ?? it(text), undefined);
  // A value of 2 must not hide the line.
  const [place = ""] = /^\S+:\d+(?: \(included from \S+)?: /.exec(problem ?? "") ?? [];
  return place + masker.after((problem ?? text).slice(place.length));
}

/** The parser quotes the rendered text, which may be a Secret's. Only its fixed phrases are shown. */
function invalidYaml(text: string): string | undefined {
  const [, template, rest = ""] = /^YAML parse error on (.*?): (.*)/s.exec(text) ?? [];
  if (!template) return undefined;
  const cause =
    causeIn(rest.slice(0, 1000)).replace(/^yaml: /, "") || "it is not a Kubernetes object";
  return `${template} renders invalid YAML: ${cause}; "helm template --debug" shows the text`;
}

/** Names the action that failed, and the template that led there. */
function templateError(text: string): string | undefined {
  const frames = [...text.matchAll(frame)];
  const [first] = frames;
  const last = frames.at(-1);
  if (!first || !last) return undefined;
  // Text that `tpl` runs has no file.
  const place = frames.findLast(([, it]) => !it?.startsWith("gotpl:"))?.[1] ?? first[1];
  const cause = text.slice(last.index + last[0].length).replace(/^error calling \w+:\s+/, "");
  const from = place === first[1] ? "" : ` (included from ${first[1]})`;
  return `${place}${from}: at <${last[2]}>: ${cause}`;
}

/** Helm lists them in a random order, which would change a Manifest's status at each attempt. */
function schemaViolations(text: string): string | undefined {
  if (!text.startsWith("values don't meet the specifications")) return undefined;
  let chart = "";
  const lines = text
    .split("\n")
    .slice(1)
    .flatMap((line) => {
      const [, violation] = /^\s*- (.*)/.exec(line) ?? [];
      if (!violation) chart = line.trim() || chart;
      return violation ? [`${chart} ${violation.replace(/^at '': /, "")}`] : [];
    });
  if (lines.length === 0) return undefined;
  return `the values do not meet the schema of ${firstLines(lines.sort(), mostLines).join("; ")}`;
}

export function helmWarnings(stderr: string, context: MessageContext): readonly string[] {
  const { subject, secrets } = context;
  const masker = maskerFor(stderr, secrets);
  if (!masker) return [`${subject}: helm gave warnings; ${withheld}`];
  const lines = masker.after(masker.before(stderr).split("\n").map(warningIn).join("\n"));
  const warnings = new Set(lines.split("\n").map(printable).filter(Boolean));
  return firstLines([...warnings], mostLines).map((line) => `${subject}: ${line}`);
}

function warningIn(line: string): string {
  const [, events] = /skipping unknown hooks?(?:: |" hookTypes=)(.*)/.exec(line) ?? [];
  if (events)
    return `an object with the unknown hook ${events.replaceAll('"', "")} is left out, as Helm does`;
  return (
    line
      .replace(/^level=\w+ msg=(?:"(.*?)(?<!\\)")?/, "$1")
      .replace(/^(\w+\.go:\d+: )?(warning: |info: )?/i, "")
      // These end with the value that was ignored.
      .replace(/((?:non[ -]table|is a table)[^(]{0,1000})\(.*/, `$1(${mask})`)
  );
}
