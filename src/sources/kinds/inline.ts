// The source `inline`: objects written into the Manifest itself.
import { digestOfJson } from "../../objects/digest.js";
import { stringifyJson } from "../../objects/json.js";
import { originOf, setOrigin } from "../../objects/origin.js";
import { parseFiles } from "../parse-files.js";
import type { SourceKind } from "../source.js";

/** The API server sorts an object's keys, and SOPS' MAC covers their order. */
const undecrypted = { decrypt: (content: Uint8Array) => Promise.resolve(content), sensitive: [] };

export const inline: SourceKind<object[]> = {
  name: "inline",
  description: "The objects themselves.",
  schema: (z) =>
    z.array(z.looseObject({ apiVersion: z.string().min(1), kind: z.string().min(1) })).min(1),
  open: (given) => ({
    title: { name: inline.name },
    async load(context) {
      // Parsed as files, so that the objects get the same checks and a List is unpacked.
      const files = given.map((it, index) => ({
        name: `[${index}]`,
        content: Buffer.from(stringifyJson(it)),
      }));
      const objects = await parseFiles(files, "spec.source.inline", context, undecrypted);
      // A line number would point into JSON that the user never saw.
      for (const it of objects) setOrigin(it, originOf(it)?.replace(/:\d+$/, ""));
      return { objects, revision: digestOfJson(given) };
    },
  }),
};
