// Decrypts the files of one read that SOPS has encrypted.
import { mayHoldCiphertext } from "../../objects/sops.js";
import type { SourceContext } from "../source.js";
import type { Sops } from "./sops.js";

export class Decryptor {
  readonly #sensitive = new Set<string>();
  #sops?: Promise<Sops>;

  constructor(private readonly context: SourceContext) {}

  /** The values that were encrypted, so far. No output may show them. */
  get sensitive(): string[] {
    return [...this.#sensitive];
  }

  /** The tenant's keys, if it has any. */
  async keys(): Promise<string | undefined> {
    const { local, decryption } = this.context;
    return local || !decryption ? undefined : (await this.#program()).keys();
  }

  /** The same `content` if it is not encrypted. `name` is for messages, and tells the format. */
  async decrypt(content: Uint8Array, name: string): Promise<Uint8Array> {
    if (!mayHoldCiphertext(content)) return content;
    const parts = (await import("./formats.js")).partsOf(content, name);
    if (parts.every((part) => typeof part === "string")) return content;
    const sops = await this.#program();
    const plain: Uint8Array[] = [];
    for (const part of parts) {
      const opened =
        typeof part === "string"
          ? { content: part, sensitive: [] }
          : await part.open((envelope) => sops.decrypt(envelope));
      plain.push(Buffer.from(opened.content));
      for (const value of opened.sensitive) this.#sensitive.add(value);
    }
    return Buffer.concat(plain);
  }

  #program(): Promise<Sops> {
    return (this.#sops ??= import("./sops.js").then(({ Sops }) => new Sops(this.context)));
  }
}

/** For files that the user names on their own machine. */
export function localDecryptor(signal: AbortSignal = new AbortController().signal): Decryptor {
  return new Decryptor({ signal, local: true });
}
