// Rebuilds a file's `sops` block with its age keys alone. The MAC does not cover the block, and its
// other key services would have sops ask servers or start programs that the file's author chose.
import { inputError } from "../../manifests/limits.js";
import { fieldAt } from "../../objects/field-path.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import type { Envelope } from "./envelope.js";

interface AgeKey {
  recipient: string;
  enc: string;
}

/** Bech32 data has no `1`, so this leaves out a plugin's recipient, `age1NAME1…`. */
const nativeRecipient = /^age1(pq1)?[02-9ac-hj-np-z]+$/;
const armored = /^-----BEGIN AGE ENCRYPTED FILE-----\n[A-Za-z\d+/=\n]+-----END [A-Z ]+-----\s*$/;
const settings = [
  "lastmodified",
  "mac",
  "version",
  "shamir_threshold",
  "mac_only_encrypted",
  "unencrypted_suffix",
  "encrypted_suffix",
  "unencrypted_regex",
  "encrypted_regex",
  "unencrypted_comment_regex",
  "encrypted_comment_regex",
];

export const damaged =
  "the encrypted file is damaged, or was edited without sops; restore it, and change it with sops edit";

export function ageBlockOf({ block, format, place }: Envelope): Fields {
  const all = groupsOf(block).map(ageKeysOf);
  const groups = all.filter((age) => age.length > 0).map((age) => ({ age }));
  const { shamir_threshold: threshold } = block;
  const needed =
    all.length > 1 ? (typeof threshold !== "object" && Number(threshold)) || all.length : 1;
  if (groups.length < needed) {
    const advice = "add the cluster's age recipient to it, with sops updatekeys";
    throw inputError(
      place,
      `the file needs a key other than age, such as KMS, PGP, Vault or an age plugin, and the controller uses only age keys; ${advice}`,
    );
  }
  const kept = Object.entries(block).filter(([key, it]) => settings.includes(key) && it !== null);
  // In an INI file these would end the value, and could start another key.
  const isSafe = (value: unknown): boolean =>
    typeof value === "string"
      ? format !== "ini" || !/\n|"""/.test(value)
      : typeof value !== "object" && typeof value !== "bigint";
  const isWhole = groups.every(({ age }) => age.every(({ enc }) => armored.test(enc)));
  if (!isWhole || !kept.every(([, value]) => isSafe(value))) throw inputError(place, damaged);
  return {
    ...(groups.length > 1 ? { key_groups: groups } : groups[0]),
    ...Object.fromEntries(kept),
  };
}

/** They are public keys. */
export function recipientsOf({ block }: Envelope): string[] {
  return [...new Set(groupsOf(block).flatMap((it) => ageKeysOf(it).map((key) => key.recipient)))];
}

function groupsOf(block: Fields): unknown[] {
  const groups = block.key_groups;
  return Array.isArray(groups) && groups.length > 0 ? groups : [block];
}

function ageKeysOf(group: unknown): AgeKey[] {
  return [fieldAt(group, "age")]
    .flat()
    .filter(isFields)
    .flatMap(({ recipient, enc }) =>
      typeof recipient === "string" && nativeRecipient.test(recipient)
        ? [{ recipient, enc: typeof enc === "string" ? enc : "" }]
        : [],
    );
}
