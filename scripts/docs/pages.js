// Fills the parts of the reference pages that come from the code.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fleetCrd } from "../../src/controller/fleet/fleet-schema.js";
import { manifestCrd } from "../../src/controller/manifest/manifest-crd.js";
import { editorSchema } from "../../src/project/file/project-schema.js";
import { fieldsText } from "./fields.js";
import { commandsText } from "./flags.js";

const part = /(?<=<!-- npm run docs: (\w+) -->\n).*?(?=<!-- end -->)/gs;

const fieldsOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema.properties;

/** Each page's `path`, its `text` as it is, and as it should be but for padding: `fresh`. */
export async function generatedPages() {
  const [manifest, fleet] = [fieldsOf(manifestCrd()), fieldsOf(fleetCrd())];
  const project = editorSchema().properties.spec.properties;
  const pages = {
    "commands.md": { commands: await commandsText() },
    "manifest.md": {
      spec: fieldsText(manifest.spec),
      status: fieldsText(manifest.status, ["conditions"]),
    },
    "fleet.md": {
      spec: fieldsText(fleet.spec, [
        "clusters",
        "template",
        "overrides[].clusters",
        "overrides[].patches",
        "rollout.stages[].clusters",
      ]),
      status: fieldsText(fleet.status, ["conditions", "source", "history"]),
    },
    "project-file.md": {
      environments: fieldsText(project.environments.additionalProperties),
      sets: fieldsText(project.sets.items, ["source"]),
      source: fieldsText(project.sets.items.properties.source),
    },
  };
  return Object.entries(pages).map(([name, parts]) => {
    const path = join(import.meta.dirname, "../../docs/reference", name);
    const text = readFileSync(path, "utf8");
    return { path, text, fresh: text.replace(part, (_, key) => `\n${parts[key]}\n\n`) };
  });
}
