// The flags of `apply` and `diff`, and the input that they name.
import type { Command } from "commander";
import { invalidInput } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { sourceKinds } from "../../sources/source-kinds.js";
import type { Source } from "../../sources/source.js";
import { repeated } from "./flag-values.js";
import { addHistoryFlags, addPolicyFlags, type PolicyFlags } from "./policy-flags.js";
import { addSourceFlags, kindNamedBy } from "./source-flags.js";

export interface InputFlags extends PolicyFlags {
  patch?: string[];
  variables?: string;
  healthChecks?: string;
}

/** What a command is to read. */
export interface Input {
  source: Source;
  /** The paths as they were given, for the history. */
  description: string;
  patchFiles: string[];
  readsStdin: boolean;
}

/** Returns the names of the flags that have no meaning without an input. */
export function addInputFlags(command: Command): string[] {
  command.optionsGroup("Input:");
  addSourceFlags(command);
  command
    .option("--skip-crds", "Leave out the chart's crds/ folder")
    .option("--rerender", "Render the chart again, though it and its values are the same")
    .option("--patch <file>", "Patch the objects, as a kustomization does; repeatable", repeated);
  const names = command.options.map((option) => option.attributeName());
  addPolicyFlags(command);
  addHistoryFlags(command);
  command.option("--rollback-on-failure", "If the run fails, return to the last healthy revision");
  return [...names, "variables", "rollbackOnFailure"];
}

/** The input that the flags name. Nothing is read yet. */
export function inputOf(flags: InputFlags): Input {
  const kind = kindNamedBy(flags);
  if (!kind) {
    const usages = sourceKinds.flatMap(({ flags = [] }) => flags.flatMap((it) => it.usage ?? []));
    const message = `no input; give ${usages.slice(0, -1).join(", ")} or ${usages.at(-1)}`;
    throw invalidInput(message);
  }
  const source = kind.open(flags);
  const { patch: patchFiles = [], healthChecks, variables } = flags;
  const paths = [...(source.paths ?? []), ...patchFiles, healthChecks, variables];
  const stdinReads = paths.filter((path) => path === "-").length;
  if (stdinReads > 1) {
    throw invalidInput("standard input can be read only once; give - once");
  }
  const given = [fieldAt<string | string[]>(flags, kind.name) ?? []].flat();
  const description = given.map((path) => (path === "-" ? "stdin" : path)).join(", ");
  return { source, description, patchFiles, readsStdin: stdinReads > 0 };
}
