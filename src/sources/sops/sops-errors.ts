// Says why sops failed. Its own messages are never shown, since they can quote the file.
import { inputError } from "../../manifests/limits.js";
import { KeelsonError } from "../../objects/errors.js";
import { listOf } from "../../objects/phrases.js";
import { damaged, recipientsOf } from "./age-block.js";
import type { Envelope } from "./envelope.js";

const mostRecipientsNamed = 5;
/** A post-quantum recipient has two thousand characters. */
const longestRecipient = 62;

const noKey = /^Failed to get the data key/m;
const changed = /^MAC mismatch/m;
/** sops panics at a number that was added by hand. */
const unreadable =
  /^(panic: |Error (decrypting|unmarshal|walking|dumping)|Could not (unmarshal|decrypt)|Cannot decrypt MAC|sops metadata not found|parsing time|invalid dotenv|No keys found|Version string empty)/im;

/** It names no Secret, since tenants with the same keys share it. */
export function failureOf(stderr: string, envelope: Envelope, isTenant: boolean): KeelsonError {
  const { place } = envelope;
  if (noKey.test(stderr)) return inputError(place, whyNoKey(stderr, envelope, isTenant));
  if (changed.test(stderr)) {
    return inputError(
      place,
      "the MAC does not match, so the file was changed after it was encrypted; restore it, and change it with sops edit",
    );
  }
  if (unreadable.test(stderr)) return inputError(place, damaged);
  return inputError(
    place,
    "sops cannot decrypt the file; run sops decrypt on it to see why, and check that sops is 3.10 or later",
  );
}

function whyNoKey(stderr: string, envelope: Envelope, isTenant: boolean): string {
  const recipients = recipientsOf(envelope).map((it) =>
    it.length > longestRecipient ? `${it.slice(0, longestRecipient)}…` : it,
  );
  const wanted =
    recipients.length > 0
      ? `, which is encrypted for ${listOf(recipients, mostRecipientsNamed)}`
      : "";
  if (!isTenant) {
    const advice = recipients.length > 0 ? "set SOPS_AGE_KEY_FILE" : "log in to its key service";
    return `none of your keys decrypts the file${wanted}; ${advice}, or run sops decrypt on it to see what was tried`;
  }
  // sops wraps its lines, and starts each with a bar.
  if (/failed[\s|]+to[\s|]+parse[\s|]+'SOPS_AGE_KEY'/.test(stderr)) {
    return "an age key in decryption.secret is mistyped; store the file that age-keygen wrote";
  }
  return `no age key in decryption.secret decrypts the file${wanted}; add that key to the Secret, or its recipient to the file with sops updatekeys`;
}
