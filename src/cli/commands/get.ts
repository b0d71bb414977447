// `keelson get` prints what a revision holds: its objects, its values or its notes.
import { Option, type Command } from "commander";
import { toYaml } from "../../manifests/write.js";
import { textsOf } from "../../masking/embedded-secrets.js";
import { mask } from "../../masking/text-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import type { Invocation } from "../command.js";
import { addClusterFlags, addSetArgument, type ClusterFlags } from "../flags/cluster-flags.js";
import { revisionNumber } from "../flags/flag-values.js";
import type { Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { printWarning, withProgress } from "../output/run-printer.js";
import { notesLines } from "../revision-run.js";
import { withSet } from "../set-run.js";

interface GetFlags extends ClusterFlags {
  revision?: number;
  values?: boolean;
  notes?: boolean;
  showSecrets?: boolean;
}

export function define(command: Command): void {
  command.description("Print a revision's objects as YAML, or its chart's values or notes.");
  addSetArgument(command);
  command
    .option("--revision <N>", "Default: the current one", revisionNumber)
    .option("--values", "Print the values that were given, without the chart's defaults")
    .addOption(new Option("--notes", "Print the chart's notes").conflicts("values"))
    .option("--show-secrets", "Do not mask the values of Secrets");
  addClusterFlags(command);
}

export const examples = {
  "Print what the set declares": "keelson get shop -n team-a",
  "Save the values of an earlier revision":
    "keelson get shop --revision 3 --values --show-secrets > values.yaml",
  "Read a chart's notes": "keelson get shop --notes",
};

export function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const [name = ""] = command.args;
  const flags = command.opts<GetFlags>();
  const { revision, showSecrets } = flags;
  return withSet(name, flags, invocation, async (set) => {
    const stored = await withProgress(invocation, set, (progress) =>
      set.ofAnyOwner().get({ revision, showSecrets, ...progress }),
    );
    const { objects, values, notes, ...which } = stored;
    const shown = flags.values ? values : flags.notes ? undefined : objects;
    if (!showSecrets && textsOf(shown).some((it) => it.includes(mask)))
      printWarning(invocation, "the values of Secrets are masked; --show-secrets prints them");
    if (!flags.values && !flags.notes) {
      return { status: 0, document: stored, lines: () => yamlLines(objects) };
    }
    if (!values) {
      const message = `revision ${which.revision} of the set ${name} is not of a chart, so it has no values or notes`;
      throw new KeelsonError("NotFound", message);
    }
    if (flags.values) {
      return { status: 0, document: { ...which, values }, lines: () => yamlLines([values]) };
    }
    const lines = (): Line[] => (notes ? notesLines(notes) : []);
    return { status: 0, document: { ...which, notes: notes ?? "" }, lines };
  });
}

function yamlLines(documents: readonly object[]): Line[] {
  const lines = documents.map(toYaml).join("---\n").split("\n").slice(0, -1);
  return lines.map((text) => ({ text, isData: true }));
}
