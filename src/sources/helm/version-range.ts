// Picks a chart's version as Helm does. Its ranges look like npm's, but differ on prereleases.
import SemVer from "semver/classes/semver.js";
import { invalidInput, KeelsonError } from "../../objects/errors.js";
import { listOf } from "../../objects/phrases.js";
import { printable } from "../../objects/printable.js";

const longestText = 256;
const listedVersions = 10;

const identifiers = String.raw`[\da-zA-Z-]+(?:\.[\da-zA-Z-]+)*`;
const suffix = String.raw`(-${identifiers})?(?:\+${identifiers})?`;
const versionPattern = new RegExp(String.raw`^v?(\d{1,15}(?:\.\d{1,15}){0,2})${suffix}$`);
const part = String.raw`(?:\d{1,15}|[xX*])`;
const constraintPattern = new RegExp(
  String.raw`^([<>!]?=|=?[<>]|~>?|\^|)v?(${part}(?:\.${part}){0,2})${suffix}$`,
);

type Test = (version: SemVer) => boolean;

/** Helm also takes a leading `v`, leading zeros, and fewer than three numbers. */
export function isVersion(text: string): boolean {
  return text.length < longestText / 2 && versionPattern.test(text);
}

/** Whether the text has three numbers, so that it cannot be meant as a range. */
export function isFullVersion(text: string): boolean {
  return isVersion(text) && /^v?\d+\.\d+\.\d/.test(text);
}

/** The one that is spelled as `range`, else the highest in it. */
export function pickVersion(versions: readonly string[], range: string | undefined): string {
  if (range !== undefined && versions.includes(range)) return range;
  const isInRange = parseRange(range ?? "*");
  const sorted = versions
    .filter(isVersion)
    .map((text) => ({ text, version: versionOf(text) }))
    .sort((a, b) => b.version.compare(a.version) || b.version.compareBuild(a.version));
  const picked = sorted.find(({ version }) => isInRange(version));
  if (picked) return picked.text;
  const all = sorted.map(({ text }) => text);
  const problem =
    range === undefined
      ? "it has no version that is not a prerelease"
      : `no version matches ${printable(range)}`;
  const message =
    all.length > 0 ? `${problem}; it has ${listOf(all, listedVersions)}` : "it has no versions";
  throw new KeelsonError("NotFound", message);
}

export function isHigher(version: string, other: string): boolean {
  return isVersion(other) && versionOf(version).compare(versionOf(other)) > 0;
}

function versionOf(text: string): SemVer {
  const [, numbers = "", prerelease = ""] = versionPattern.exec(text) ?? [];
  return semverOf(numbers.split(".").map(Number), prerelease + text.replace(/^[^+]*/, ""));
}

function semverOf([major = 0, minor = 0, patch = 0]: number[], suffix: string): SemVer {
  return new SemVer(`${major}.${minor}.${patch}${suffix}`, { loose: true });
}

/** Prereleases count in an alternative only if it names one. */
function parseRange(range: string): Test {
  if (range.length > longestText)
    throw invalidInput(`the range is past the limit of ${longestText} characters`);
  const alternatives = range.split("||").map((alternative) => {
    const constraints = alternative
      .trim()
      .replace(/([^\s,]+)\s+-\s+/g, ">=$1 <=")
      .replace(/([<>=~^])\s+/g, "$1")
      .split(/\s*,\s*|\s+/)
      .map((text) => (text.length < longestText / 2 ? constraintPattern.exec(text) : null));
    if (!constraints.every((match) => match !== null)) {
      const examples = 'write one such as 6.9.2, 6.x or ">=6.9, <7"';
      throw invalidInput(`${printable(range)} is neither a version nor a range; ${examples}`);
    }
    const tests = constraints.map(testOf);
    const takesPrereleases = constraints.some((match) => match[3]);
    return (version: SemVer) =>
      (takesPrereleases || version.prerelease.length === 0) && tests.every((it) => it(version));
  });
  return (version) => alternatives.some((test) => test(version));
}

function testOf([, operator = "", written = "", prerelease = ""]: RegExpExecArray): Test {
  const numbers = (/^[\d.]*/.exec(written)?.[0].match(/\d+/g) ?? []).map(Number);
  const lowest = semverOf(numbers, prerelease);
  const firstNonZero = numbers.findIndex((number) => number > 0);
  return (version) => {
    const order = version.compare(lowest);
    const own = [version.major, version.minor, version.patch];
    const shares = (count: number): boolean =>
      numbers.slice(0, count).every((number, index) => number === own[index]);
    // `1.2` stands for every 1.2.x.
    const isCovered = numbers.length === 3 ? order === 0 : shares(numbers.length);
    if (operator === "!=") return !isCovered;
    if (operator === "<") return order < 0;
    if (operator === ">") return order > 0 && !isCovered;
    if (operator.includes("<")) return order < 0 || isCovered;
    if (order < 0) return false;
    if (operator.startsWith("~")) return shares(2);
    if (operator === "^") return shares(firstNonZero < 0 ? 3 : firstNonZero + 1);
    return operator.includes(">") || isCovered;
  };
}
