// Reads the Secrets whose values must be masked in Events, conditions and logs.
import { Memo } from "../../async/memo.js";
import { textsOf } from "../../masking/embedded-secrets.js";
import { partsMaskerOf } from "../../masking/log-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { referencesOf } from "../delete/references.js";
import { getLive, type LiveState } from "../live/live-state.js";
import { asRefusal } from "../refusals.js";
import type { Run } from "../run.js";

type Mask = (text: string) => string;

const withheld: Mask = () => "(not shown, as the Secrets that it may quote could not be read)";

/** Masks the set's Secrets, and the readable ones that `user` names. */
export type MaskFor = (user: KubeObject, signal: AbortSignal) => Promise<Mask>;

/** Reads each Secret once, and only when there is a text to mask. */
export function secretMasks(
  { client }: Run,
  members: readonly ObjectRef[],
  replaced: readonly KubeObject[],
): MaskFor {
  const secrets = new Memo();
  const masks = new Map<string, Mask>();
  const read = (ref: ObjectRef, signal: AbortSignal): Promise<LiveState> =>
    secrets.once(idOf(ref), () =>
      getLive({ client, signal }, ref).catch((error: unknown) => {
        // A read that the end of the wait cut off is made again for the final message.
        if (signal.aborted) secrets.delete(idOf(ref));
        return asRefusal(error);
      }),
    );
  const maskWith = async (named: ObjectRef[], signal: AbortSignal): Promise<Mask> => {
    const states = await Promise.all([...members, ...named].map((ref) => read(ref, signal)));
    if (states.slice(0, members.length).some((it) => it instanceof KeelsonError)) return withheld;
    const data = [...states, ...replaced].map((it) =>
      it instanceof KeelsonError ? undefined : it?.data,
    );
    return partsMaskerOf(data.flatMap((it) => textsOf(it)));
  };
  return async (user, signal) => {
    const named = referencesOf(user)
      .map(({ ref }) => ref)
      .filter(isSecret);
    const key = named.map(idOf).join();
    const mask = masks.get(key) ?? (await maskWith(named, signal));
    masks.set(key, mask);
    return mask;
  };
}
