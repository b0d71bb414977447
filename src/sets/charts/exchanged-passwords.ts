// Tells whether a workload that reads other keys than before would trade a password for a generated one.
import { isSecretSetting } from "../../masking/secret-settings.js";
import { shortestDistinct } from "../../masking/text-masking.js";
import { leavesOf } from "../../objects/field-path.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { hashesAndPemIn, renewalTestFor } from "./generated-text.js";
import {
  finderAmong,
  isSameKey,
  keyOf,
  textAt,
  type Generated,
  type PlacedText,
} from "./generated-values.js";
import { isRandomSecret } from "./kept-passwords.js";
import { holdsCopy } from "./password-copies.js";
import type { Switch } from "./renamed-secrets.js";

/** Such as `warning` or `db.shop.svc`. Random text mixes cases, or letters and digits. */
const plainWords = /^([-._a-z]+|[-._A-Z]+)$/;

interface Upgrade {
  generated: readonly Generated[];
  /** The new render, with the passwords that stay. */
  kept: readonly KubeObject[];
  textBefore: (value: PlacedText) => string | undefined;
  /** Of the earlier render. */
  values?: Fields;
}

/** The earlier chart is not at hand, so any text that was not given may have been generated, but a plain word. */
export function exchangedIn(
  { before, after, dropped, added }: Switch,
  { generated, kept, textBefore, values }: Upgrade,
): { lost: PlacedText[]; drawn: PlacedText[] } {
  const inKept = finderAmong(kept);
  const was = (it: PlacedText): string => textBefore(it) ?? "";
  const now = ({ object, path }: PlacedText): string => textAt(inKept(object), path) ?? "";
  const [earlier, later] = [before.map(was), after.map(now)];
  const isRenewed = renewalTestFor([...earlier, ...generated.map((it) => it.text)]);
  const isPassword = (text: string): boolean =>
    text.length >= shortestDistinct && !hashesAndPemIn(text).some(isRenewed);
  const given = new Set(leavesOf(values).map(String));
  const random = generated.filter(isRandomSecret);
  const isAmong = (text: string, texts: string[]): boolean =>
    texts.some((it) => holdsCopy(it, text));
  const drawn = added.filter(
    (it) =>
      random.some((each) => isSameKey(each, it)) &&
      isPassword(now(it)) &&
      !isAmong(now(it), earlier),
  );
  const lost = dropped.filter((it) => {
    const [key, text] = [keyOf(it), was(it)];
    const isSetting = plainWords.test(text) && !isSecretSetting({ [key]: text }, [key]);
    return isPassword(text) && !isSetting && !given.has(text) && !isAmong(text, later);
  });
  return { lost, drawn };
}
