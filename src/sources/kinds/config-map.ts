// The source `configMap`: a ConfigMap whose keys are files.
import { secretsIn } from "../../masking/embedded-secrets.js";
import { digestOfJson } from "../../objects/digest.js";
import { parseFiles } from "../parse-files.js";
import { filesOf, getRequired, storedIn } from "../source-object.js";
import type { SourceKind } from "../source.js";

export const configMap: SourceKind<{ name: string }> = {
  name: "configMap",
  description: "A ConfigMap beside this resource. Every key is a file.",
  schema: (z, name) => z.object({ name }),
  open: ({ name }) => ({
    ...storedIn(configMap.name, { kind: "ConfigMap", name }),
    async load(context) {
      const { data, binaryData, metadata } = await getRequired(context, "ConfigMap", name);
      const files = [...filesOf(data, "utf8"), ...filesOf(binaryData, "base64")];
      const objects = await parseFiles(files, `ConfigMap/${name}/`, context);
      const digest = digestOfJson([data, binaryData]);
      if (secretsIn(objects).length === 0) return { objects, revision: digest };
      // Salted, so that a reader of the Manifest cannot test guesses at a Secret in the ConfigMap.
      return { objects, revision: digestOfJson([metadata.uid, digest]), formerRevision: digest };
    },
  }),
};
