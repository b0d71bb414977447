// Masks the copies of secret values that stand outside Secrets, as in a variable or a ConfigMap.
import { fieldAt } from "../objects/field-path.js";
import { isFields, type KubeObject } from "../objects/kube-object.js";
import { escapedForRegExp } from "../objects/regexp.js";
import { secretValuePaths } from "../objects/secret-values.js";
import type { Side } from "./diff-masking.js";
import { decoded, textsOf } from "./embedded-secrets.js";
import { withEnds, withinBase64 } from "./log-masking.js";
import { secretPartsOf, secretsAmong } from "./secret-settings.js";
import { inJson, inQuery, mask, patternOf, shortestDistinct } from "./text-masking.js";

/** Objects, and the chart's input that they were rendered from. */
export interface SecretSource {
  objects: readonly KubeObject[];
  /** The values that were decrypted for them. */
  sensitive?: readonly string[];
  chart?: { values: unknown; sensitive?: readonly string[] };
}

/** As `masked`: a copy that `other` does not have in its place is masked with the name of its side. */
export type CopyMasker = <T>(value: T, other?: unknown, side?: Side) => T;

/** A value that was read from a Secret as input is surely meant to be secret, so it may be shorter. */
const shortestSensitive = 4;
/** Such as those of a PEM key, which a copy may indent. A line of a settings file is too common. */
const encodedLine = /^[\w+/=-]{8,}$/;
/** Few enough words for one regular expression. */
const passage = /\S{1,1000}(?:\s+\S{1,1000}){0,15}/g;

export function copyMaskerOf(sources: readonly SecretSource[], namespace: string): CopyMasker {
  const isPublic = publicTestFor(sources, namespace);
  const secrets = [...new Set(sources.flatMap(secretsOf))].filter((it) => !isPublic(it));
  const given = sensitiveIn(sources, namespace);
  const sensitive = new Set(given.flatMap(copiesOf));
  const encoded = new Set([...secrets, ...given].flatMap(withinBase64));
  const forms = [...new Set([...secrets.flatMap(copiesOf), ...sensitive])];
  return <T>(value: T, other?: unknown, side: Side = "after"): T => {
    const text = textsOf([value, other]).join("\n");
    const whole = (form: string): string[] => (encoded.has(form) ? withEnds(form, text) : [form]);
    const found = forms.filter((form) => text.includes(form));
    // The longest comes first, since it may contain another.
    const present = [...found, ...found.flatMap(whole), ...foldedIn(text, sensitive)].sort(
      (a, b) => b.length - a.length,
    );
    if (present.length === 0) return value;
    const surely = found.filter((it) => sensitive.has(it)).flatMap((it) => [it, ...whole(it)]);
    return withoutCopies(value, other, side, [...new Set(present)], new Set(surely)) as T;
  };
}

/** What was decrypted or read from a Secret, but for what is public or occurs by chance. */
export function sensitiveIn(sources: readonly SecretSource[], namespace: string): string[] {
  const values = sources.flatMap(({ sensitive = [], chart }) => [
    ...sensitive,
    ...(chart?.sensitive ?? []),
  ]);
  if (values.length === 0) return [];
  const isPublic = publicTestFor(sources, namespace);
  return [...new Set(partsOf(values, shortestSensitive))].filter((it) => !isPublic(it));
}

function secretsOf({ objects, chart }: SecretSource): string[] {
  const texts = objects.flatMap((object) =>
    secretValuePaths(object).flatMap((path) =>
      textsOf(fieldAt(object, ...path)).map((it) => (path.at(-2) === "data" ? decoded(it) : it)),
    ),
  );
  const given = secretsAmong(chart?.values).filter((it) => texts.some((t) => t.includes(it)));
  return partsOf([...texts, ...given], shortestDistinct);
}

function partsOf(texts: readonly string[], shortest: number): string[] {
  const withParts = (text: string): string[] => [
    text,
    text.trim(),
    ...secretPartsOf(text),
    ...text.split("\n").flatMap((line) => encodedLine.exec(line.trim()) ?? []),
  ];
  return texts.flatMap(withParts).filter((it) => it.trim().length >= shortest);
}

/** Charts keep users and hosts in Secrets too. What the objects' names spell out is no secret. */
function publicTestFor(
  sources: readonly SecretSource[],
  setNamespace: string,
): (text: string) => boolean {
  const objects = sources.flatMap((it) => it.objects);
  const paths = ["apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.labels"];
  const fields = objects.flatMap((it) => paths.map((path) => fieldAt(it, ...path.split("."))));
  const names = new Set(textsOf([setNamespace, fields]));
  const all = [...names, "true", "false"].join("\n");
  const hostOf = (text: string): string =>
    text.replace(/^[a-z]+:\/\//, "").replace(/(\.svc(\.cluster\.local)?)?(:\d{1,5})?\/?$/, "");
  return (text) =>
    all.includes(text.trim()) ||
    hostOf(text)
      .split(".")
      .every((it) => names.has(it));
}

/** A template may indent a text's lines, and `toYaml` breaks a long one at its spaces. */
function foldedIn(text: string, forms: ReadonlySet<string>): string[] {
  return [...forms].flatMap((form) => {
    const passages = /\S\s+\S/.test(form) ? (form.match(passage) ?? []) : [];
    return passages.flatMap((it) => {
      const words = it.split(/\s+/);
      if (!text.includes(words[0] ?? "")) return [];
      // Within single quotes, YAML doubles a quote.
      const pattern = words.map(escapedForRegExp).join("\\s+").replaceAll("'", "''?");
      return text.match(new RegExp(pattern, "g")) ?? [];
    });
  });
}

export function copiesOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return [
    secret,
    bytes.toString("base64"),
    ...withinBase64(secret),
    ...inJson(secret),
    // As in a server's message, which is made one line.
    secret.replace(/\s+/g, " "),
    encodeURIComponent(bytes.toString()),
    inQuery(secret),
    // As a template prints a number.
    ...(/^-?\d{7,21}$/.test(secret)
      ? [
          Number(secret)
            .toExponential()
            .replace(/\+(\d)$/, "+0$1"),
        ]
      : []),
  ];
}

function withoutCopies(
  value: unknown,
  other: unknown,
  side: Side,
  forms: string[],
  sensitive: ReadonlySet<string>,
): unknown {
  if (Array.isArray(value)) {
    // An item is compared with the one of the same name, so that moving it marks no change.
    const others: unknown[] = Array.isArray(other) ? other : [];
    const named = new Map(others.map((it) => [fieldAt(it, "name"), it]));
    return value.map((item: unknown, index) => {
      const name = fieldAt(item, "name");
      const isInPlace = name === fieldAt(others[index], "name");
      const counterpart = isInPlace || name === undefined ? others[index] : named.get(name);
      return withoutCopies(item, counterpart, side, forms, sensitive);
    });
  }
  if (isFields(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [
        key,
        withoutCopies(child, fieldAt(other, key), side, forms, sensitive),
      ]),
    );
  }
  const [text] = textsOf(value);
  if (text === undefined) return value;
  const pieces = piecesOf(text, forms);
  const otherText = other === undefined ? text : textsOf(other).join("\n");
  // No revision may know the value that a sensitive one replaces, as after an adoption.
  const isReplaced = (): boolean => piecesOf(otherText, forms).some((it) => sensitive.has(it));
  if (pieces.length === 1) return side === "before" && isReplaced() ? `${mask} (before)` : value;
  const others = piecesOf(otherText, forms);
  const join = (all: string[], maskOf: (copy: string) => string = () => mask): string =>
    all.map((piece, index) => (index % 2 === 1 ? maskOf(piece) : piece)).join("");
  const [shown, othersShown] = [join(pieces), join(others)];
  const isSwapped =
    text !== otherText && shown === othersShown && pieces.every((it) => others.includes(it));
  return join(pieces, (copy) => (isSwapped || !others.includes(copy) ? `${mask} (${side})` : mask));
}

/** Cuts a text so that every second piece is a copy. */
function piecesOf(text: string, forms: readonly string[]): string[] {
  const cut = (pieces: string[], form: string): string[] =>
    pieces.flatMap((piece, index) =>
      index % 2 === 1
        ? piece
        : piece.split(patternOf(form)).flatMap((rest, at) => (at > 0 ? [form, rest] : rest)),
    );
  return forms.filter((form) => text.includes(form)).reduce(cut, [text]);
}
