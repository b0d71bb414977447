// Parses the body of an event that is posted to the listener.
import { KeelsonError } from "../objects/errors.js";
import { isDnsLabel, longestName } from "../objects/identity.js";
import { isFields } from "../objects/kube-object.js";
import { decodeText } from "../objects/text.js";
import type { ObjectName } from "./key.js";

/** A notice from another cluster that an object there has changed. */
export interface ChangeEvent {
  /** What to reconcile. */
  owner: ObjectName;
  /** What changed, if the sender says. Nothing checks that it is true. */
  watched?: ObjectName;
  /** The kind of what changed, if the sender says. The core group is empty. */
  watchedGvk?: { group: string; version: string; kind: string };
}

/** What the API server allows in the name of any kind, less what would garble a log. */
const namePattern = new RegExp(`^(?!\\.\\.?$)[^/%\\p{C}]{1,${longestName}}$`, "u");

/** Reads the v1 format. Its errors never quote the body. */
export function parseChangeEvent(body: Uint8Array): ChangeEvent {
  const root = jsonOf(decodeText(body, "the event"));
  const owner = nameAt(root, "owner");
  if (!owner) throw malformed("it needs owner.name");
  const [group = "", version = "", kind = ""] = ["group", "version", "kind"].map((key) =>
    textAt(root, "watchedGvk", key),
  );
  return {
    owner,
    watched: nameAt(root, "watched"),
    watchedGvk: kind ? { group, version, kind } : undefined,
  };
}

function jsonOf(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw malformed("it is not JSON");
  }
}

function nameAt(root: unknown, field: string): ObjectName | undefined {
  const [namespace, name] = [textAt(root, field, "namespace"), textAt(root, field, "name")];
  if (!name) return undefined;
  if (!namePattern.test(name)) throw malformed(`${field}.name cannot name an object`);
  if (!namespace) return { name };
  if (!isDnsLabel(namespace)) throw malformed(`${field}.namespace is not a DNS label`);
  return { namespace, name };
}

function textAt(root: unknown, field: string, key: string): string {
  const value = fieldOf(fieldOf(root, field, "it"), key, field) ?? "";
  if (typeof value !== "string") throw malformed(`${field}.${key} is not a string`);
  return value;
}

/** Keys match in any letter case, so two spellings of one key are ambiguous. */
function fieldOf(parent: unknown, key: string, parentName: string): unknown {
  if (parent === undefined || parent === null) return undefined;
  if (!isFields(parent)) throw malformed(`${parentName} is not an object`);
  const found = Object.entries(parent).filter(([name]) => name.toLowerCase() === key.toLowerCase());
  if (found.length > 1) throw malformed(`${parentName} has ${key} twice`);
  return found[0]?.[1];
}

function malformed(why: string): KeelsonError {
  return new KeelsonError("InvalidInput", `the event is malformed: ${why}`);
}
