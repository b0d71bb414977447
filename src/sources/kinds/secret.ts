// The source `secret`: a Secret whose keys are files.
import { digestOfJson } from "../../objects/digest.js";
import { parseFiles } from "../parse-files.js";
import { filesOf, getRequired, storedIn } from "../source-object.js";
import type { SourceKind } from "../source.js";

export const secret: SourceKind<{ name: string }> = {
  name: "secret",
  description: "A Secret beside this resource. Every key is a file.",
  schema: (z, name) => z.object({ name }),
  open: ({ name }) => ({
    ...storedIn(secret.name, { kind: "Secret", name }),
    async load(context) {
      const { data, metadata } = await getRequired(context, "Secret", name);
      const objects = await parseFiles(filesOf(data, "base64"), `Secret/${name}/`, context);
      // The UID is a salt, so that a reader of the Manifest cannot test guesses at the Secret.
      return { objects, revision: digestOfJson([metadata.uid, data]), sensitive: true };
    },
  }),
};
