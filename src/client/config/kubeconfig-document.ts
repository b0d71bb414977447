// Parses and merges kubeconfig files.
import { CORE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import type { KeelsonError } from "../../objects/errors.js";
import { longestName } from "../../objects/identity.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { formatSize, MiB } from "../../objects/size.js";
import { configError } from "./connection-config.js";

export interface KubeconfigDocument {
  source: string;
  currentContext: string | undefined;
  clusters: Map<string, Section>;
  users: Map<string, Section>;
  contexts: Map<string, Section>;
}

const longestList = 10_000;
const mostValues = 1_000_000;
const mostCharacters = 16 * MiB;
const mergeKey = new Type("tag:yaml.org,2002:merge", {
  kind: "scalar",
  resolve: (text) => text === "<<",
});
const schema = CORE_SCHEMA.extend({ implicit: [mergeKey] });

/** A map in a kubeconfig. Its errors name the place and the key, never a value. */
export class Section {
  readonly #fields: Fields;

  constructor(
    value: unknown,
    readonly place: string,
    /** What relative paths start from. */
    readonly folder: string,
  ) {
    const fields = value ?? {};
    if (!isFields(fields)) throw this.error("expected a map of settings");
    this.#fields = fields;
  }

  error(problem: string): KeelsonError {
    return configError(`${this.place}: ${problem}`);
  }

  keys(): string[] {
    return Object.keys(this.#fields);
  }

  /** As in kubectl, null and the empty string mean that a key is not set. */
  value(key: string): unknown {
    const value = Object.hasOwn(this.#fields, key) ? this.#fields[key] : undefined;
    return value === null || value === "" ? undefined : value;
  }

  has(key: string): boolean {
    return this.value(key) !== undefined;
  }

  text(key: string): string | undefined {
    const value = this.value(key);
    if (value === undefined || typeof value === "string") return value;
    throw this.error(`${key} must be text; put it in quotes`);
  }

  flag(key: string): boolean {
    const value = this.value(key) ?? false;
    if (typeof value === "boolean") return value;
    if (typeof value === "string" && /^(y|yes|on)$/i.test(value)) return true;
    if (typeof value === "string" && /^(n|no|off)$/i.test(value)) return false;
    throw this.error(`${key} must be true or false`);
  }

  texts(key: string): string[] {
    const items = this.#list(key);
    if (items.every((item) => typeof item === "string")) return items;
    throw this.error(`each item of ${key} must be text; put it in quotes`);
  }

  section(key: string, place = `${this.place}: ${key}`): Section {
    return new Section(this.value(key), place, this.folder);
  }

  sections(key: string): Section[] {
    return this.#list(key).map(
      (item, index) => new Section(item, `${this.place}: ${key}[${index}]`, this.folder),
    );
  }

  #list(key: string): unknown[] {
    const value = this.value(key) ?? [];
    if (!Array.isArray(value)) throw this.error(`${key} must be a list`);
    if (value.length > longestList) throw this.error(`${key} has over ${longestList} items`);
    return value;
  }
}

export function parseKubeconfig(text: string, source: string, folder: string): KubeconfigDocument {
  const root = new Section(soleDocument(text, source), source, folder);
  if ((root.text("kind") ?? "Config") !== "Config") {
    throw root.error("not a kubeconfig: its kind is not Config");
  }
  return {
    source,
    currentContext: root.text("current-context"),
    clusters: namedEntries(root, "cluster"),
    users: namedEntries(root, "user"),
    contexts: namedEntries(root, "context"),
  };
}

/** As in kubectl, the first file to set current-context, or to define a name, wins. */
export function mergeKubeconfigs(documents: readonly KubeconfigDocument[]): KubeconfigDocument {
  const merged = (list: "clusters" | "users" | "contexts"): Map<string, Section> =>
    new Map(documents.toReversed().flatMap((document) => [...document[list]]));
  return {
    source: documents.map(({ source }) => source).join(", "),
    currentContext: documents.find(({ currentContext }) => currentContext)?.currentContext,
    clusters: merged("clusters"),
    users: merged("users"),
    contexts: merged("contexts"),
  };
}

function soleDocument(text: string, source: string): unknown {
  let documents: unknown[];
  try {
    documents = loadAll(text, null, { schema, json: true }).filter((item) => item !== null);
  } catch (error) {
    // The parser's own message quotes the file, credentials and all.
    const line = error instanceof YAMLException && error.mark ? `:${error.mark.line + 1}` : "";
    const problem = "not valid YAML or JSON; look for a tab, a no-break space or stray text";
    throw configError(`${source}${line}: ${problem}`);
  }
  if (expandsTooFar(documents)) {
    throw configError(
      `${source}: with its aliases expanded, it is past the limit of ${mostValues / 1e6} million values or ${formatSize(mostCharacters)}`,
    );
  }
  if (documents.length <= 1) return documents[0];
  throw configError(
    `${source}: holds several YAML documents; keep each kubeconfig in a file of its own`,
  );
}

/** Aliases cost the parser nothing, but are expanded when they are passed to an exec plugin. */
function expandsTooFar(root: unknown): boolean {
  const values = [root];
  let characters = 0;
  for (const value of values) {
    if (typeof value === "string") characters += value.length;
    else if (typeof value === "object" && value !== null) {
      for (const [key, item] of Object.entries(value)) {
        characters += key.length;
        values.push(item);
      }
    }
    if (values.length > mostValues || characters > mostCharacters) return true;
  }
  return false;
}

function namedEntries(root: Section, noun: string): Map<string, Section> {
  const entries = new Map<string, Section>();
  for (const item of root.sections(`${noun}s`)) {
    const name = item.text("name") ?? "";
    const label = `${noun} ${JSON.stringify(name.slice(0, longestName))}`;
    if (entries.has(name)) throw root.error(`${label} is defined twice`);
    entries.set(name, item.section(noun, `${root.place}: ${label}`));
  }
  return entries;
}
