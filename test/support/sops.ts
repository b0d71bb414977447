import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { program } from "./programs.js";

export interface AgeKey {
  /** What age-keygen prints: for SOPS_AGE_KEY, or a Secret's `*.agekey`. */
  identity: string;
  recipient: string;
}

export interface EncryptOptions {
  /** The file's name, from which sops tells the format. By default YAML. */
  name?: string;
  format?: "yaml" | "json" | "dotenv" | "ini" | "binary";
  /** The keys to encrypt, such as `^(data|stringData)$`. By default all. */
  regex?: string;
  /** Further flags of `sops encrypt`. */
  flags?: string[];
  /** The path of a .sops.yaml, whose rules choose the keys if none is given. */
  config?: string;
}

export async function ageKey(): Promise<AgeKey> {
  const identity = await run("age-keygen", []);
  return { identity, recipient: /age1\w+/.exec(identity)![0] };
}

/** Encrypts with the real sops. */
export function encrypt(
  text: string | Uint8Array,
  keys: AgeKey | AgeKey[],
  { name = "file.yaml", format, regex, flags = [], config = devNull }: EncryptOptions = {},
): Promise<string> {
  const recipients = [keys].flat().map((key) => key.recipient);
  const args = [
    ...["--config", config, "encrypt", "--filename-override", name],
    ...(recipients.length > 0 ? ["--age", recipients.join()] : []),
    ...(format ? ["--input-type", format, "--output-type", format] : []),
    ...(regex ? ["--encrypted-regex", regex] : []),
    ...flags,
  ];
  return run("sops", args, text);
}

async function run(name: string, args: string[], input?: string | Uint8Array): Promise<string> {
  const path = await program(name);
  const options = { env: { SOPS_DISABLE_VERSION_CHECK: "1" }, maxBuffer: 2 ** 28 };
  return new Promise((resolve, reject) => {
    const child = execFile(path, args, options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    child.stdin!.on("error", () => {}).end(input);
  });
}
