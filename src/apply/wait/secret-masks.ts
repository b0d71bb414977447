// Reads the Secrets whose values must be masked in Events, conditions and logs.
import { textsOf } from "../../masking/embedded-secrets.js";
import { partsMaskerOf } from "../../masking/log-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { referencesOf } from "../delete/references.js";
import { getLive } from "../live/live-state.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";

export type Mask = (text: string) => string;

const withheld: Mask = () => "(not shown, as the Secrets that it may quote could not be read)";

/** Reads each Secret once, and only when there is a text to mask. */
export class SecretMasks {
  readonly #run: Run;
  readonly #members: readonly ObjectRef[];
  readonly #replaced: readonly KubeObject[];
  readonly #secrets = new Map<string, Promise<KubeObject | KeelsonError | undefined>>();
  readonly #masks = new Map<string, Mask>();

  constructor(run: Run, members: readonly ObjectRef[], replaced: readonly KubeObject[]) {
    this.#replaced = replaced;
    this.#run = run;
    this.#members = members;
  }

  /** Masks the set's Secrets, and the readable ones that `user` names. */
  async maskFor(user: KubeObject | undefined, signal: AbortSignal): Promise<Mask> {
    const named = (user ? referencesOf(user) : []).map(({ ref }) => ref).filter(isSecret);
    const key = named.map(idOf).join();
    const mask = this.#masks.get(key) ?? (await this.#maskWith(named, signal));
    this.#masks.set(key, mask);
    return mask;
  }

  async #maskWith(named: readonly ObjectRef[], signal: AbortSignal): Promise<Mask> {
    const read = (refs: readonly ObjectRef[]): Promise<(KubeObject | KeelsonError | undefined)[]> =>
      Promise.all(refs.map((ref) => this.#read(ref, signal)));
    const [members, others] = await Promise.all([read(this.#members), read(named)]);
    if (members.some((it) => it instanceof KeelsonError)) return withheld;
    const secrets = [...members, ...others, ...this.#replaced].map((it) =>
      it instanceof KeelsonError ? undefined : it,
    );
    return partsMaskerOf(secrets.flatMap((secret) => textsOf(secret?.data)));
  }

  #read(ref: ObjectRef, signal: AbortSignal): Promise<KubeObject | KeelsonError | undefined> {
    const id = idOf(ref);
    const reading =
      this.#secrets.get(id) ??
      getLive({ client: this.#run.client, signal }, ref).catch((error: unknown) => {
        // A read that the end of the wait cut off is made again for the final message.
        if (signal.aborted) this.#secrets.delete(id);
        return asRefusal(error);
      });
    this.#secrets.set(id, reading);
    return reading;
  }
}
