// Recognises encrypted dotenv and INI files, whose `sops` block is flattened into lines.
import { inputError } from "../../manifests/limits.js";
import { leafEntriesOf } from "../../objects/field-path.js";
import type { Fields } from "../../objects/kube-object.js";
import { isCiphertext, worthMasking } from "../../objects/sops.js";
import type { Envelope } from "./envelope.js";

type Entry = [key: string, value: string];

const prefix = "sops_";
const iniSection = /^\[sops\][ \t]*\n(?:(?!\[)[^\n]*(?:\n|$))*/im;
const iniEntry = /(?<![^\n])(?:\[[^\n]*|([^\s;#][^\n=]*)=[ \t]*(?:"""([^]*?)"""|([^\n]*)))/g;
const flatKey = /^(?:key_groups__list_(\d+)__map_)?([a-z_]+?)__list_(\d+)__map_(\w+)$/;

export function dotenvEnvelope(text: string, place: string): Envelope | undefined {
  if (!/^sops_mac *= *["']?ENC\[/im.test(text)) return undefined;
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  if (!lines.every((line) => line.startsWith("#") || line.includes("="))) return undefined;
  const body = lines.filter((line) => !line.trimStart().startsWith(prefix));
  const entries = dotenvEntries(lines).filter(([key]) => key.startsWith(prefix));
  return {
    place,
    format: "dotenv",
    text: `${lines.join("\n")}\n`,
    block: unflattened(entries.map(([key, value]) => [key.slice(prefix.length), value])),
    withBlock(block) {
      const own = flattened(block).map(([key, it]) => `${prefix}${key}=${it}`);
      return [...body, ...own.map((line) => line.replaceAll("\n", "\\n")), ""].join("\n");
    },
    async open(decrypt) {
      const content = await decrypt(this);
      const plain = dotenvEntries(content.toString().split("\n"));
      const values = decrypted(dotenvEntries(body), plain).map((it) => it.replace(/\r$/, ""));
      // sops writes a line break as \n, and kustomize takes that as it stands.
      const forms = values.flatMap((value) => [value, value.replaceAll("\\n", "\n")]);
      return { content, sensitive: forms.filter(worthMasking) };
    },
  };
}

export function iniEnvelope(text: string, place: string): Envelope | undefined {
  const [section] = iniSection.exec(text) ?? [];
  if (!section || !/^mac *= *["']?ENC\[/im.test(section)) return undefined;
  const body = text.replace(iniSection, "");
  return {
    place,
    format: "ini",
    text,
    block: unflattened(iniEntries(section)),
    withBlock(block) {
      if (/\[[^\w[]*sops(\W|__)/iu.test(body)) {
        throw inputError(place, "the encrypted file has a second [sops] section; remove it");
      }
      const own = flattened(block).map(([key, value]) => `${key} = """${value}"""\n`);
      return `${body}\n[sops]\n${own.join("")}`;
    },
    async open(decrypt) {
      const content = await decrypt(this);
      const values = decrypted(iniEntries(body), iniEntries(content.toString()));
      return { content, sensitive: values.filter(worthMasking) };
    },
  };
}

function dotenvEntries(lines: readonly string[]): Entry[] {
  return lines.flatMap((line): Entry[] => {
    const at = line.startsWith("#") ? -1 : line.indexOf("=");
    return at === -1 ? [] : [[line.slice(0, at), line.slice(at + 1)]];
  });
}

function iniEntries(text: string): Entry[] {
  return [...text.matchAll(iniEntry)].flatMap(([, key, long, short = ""]): Entry[] =>
    key ? [[key.trim(), long ?? short.trim().replace(/^([`"])(.*)\1$/, "$2")]] : [],
  );
}

/** A value that did not stand in the file as it is was encrypted. */
function decrypted(encrypted: readonly Entry[], plain: readonly Entry[]): string[] {
  const readable = new Set(encrypted.filter(([, it]) => !isCiphertext(it)).map(String));
  return plain.filter((entry) => !readable.has(String(entry))).map(([, value]) => value);
}

/** The block as YAML has it, with its keys under `key_groups`. */
function unflattened(entries: readonly Entry[]): Fields {
  const settings: Entry[] = [];
  const groups = new Map<string, Map<string, Map<string, Map<string, string>>>>();
  for (const [key, value] of entries) {
    const [, group = "", service, index = "", field = ""] = flatKey.exec(key) ?? [];
    if (!service) settings.push([key, value]);
    else
      below(below(below(groups, group), service), index).set(field, value.replaceAll("\\n", "\n"));
  }
  const keyGroups = [...groups.values()].map((services) =>
    Object.fromEntries(
      [...services].map(([name, keys]) => [name, [...keys.values()].map(Object.fromEntries)]),
    ),
  );
  return { ...Object.fromEntries(settings), key_groups: keyGroups };
}

function below<V>(parent: Map<string, Map<string, V>>, key: string): Map<string, V> {
  const child = parent.get(key) ?? new Map<string, V>();
  parent.set(key, child);
  return child;
}

function flattened(block: Fields): Entry[] {
  return leafEntriesOf(block).map(([[first = "", ...rest], value]) => [
    first + rest.map((key) => (/^\d+$/.test(key) ? `__list_${key}` : `__map_${key}`)).join(""),
    String(value),
  ]);
}
