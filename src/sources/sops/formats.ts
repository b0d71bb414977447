// Finds what SOPS encrypted in a file. The content tells the format, since names often mislead.
import { InputBudget } from "../../manifests/limits.js";
import { decodeText } from "../../objects/text.js";
import type { Part } from "./envelope.js";
import { dotenvEnvelope, iniEnvelope } from "./flat-formats.js";
import { unlessInvalid } from "./sensitive-values.js";
import { yamlParts } from "./yaml-format.js";

export function partsOf(content: Uint8Array, name: string): Part[] {
  const saved = unlessInvalid(() => decodeText(content, name));
  if (saved === undefined) return [];
  new InputBudget().takeLines(saved, name);
  // sops ends its lines with LF. If the MAC's line ends so too, any CR belongs to a value.
  const isAsWritten = /^sops_mac=.*\n/m.test(saved);
  const text = isAsWritten ? saved : saved.replace(/\r\n?/g, "\n");
  const flat = dotenvEnvelope(text, name) ?? iniEnvelope(text, name);
  return flat ? [flat] : yamlParts(text, name);
}
