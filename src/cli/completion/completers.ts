// Which flags and arguments complete to what.
import { Option } from "commander";
import {
  clusters,
  contexts,
  crds,
  environments,
  fleetRevisions,
  fleets,
  namespaces,
  projectSets,
  revisions,
  sets,
  sourceContexts,
  type Candidate,
} from "./lookups.js";
import type { Position, Typed } from "./position.js";

type Lookup = (typed: Typed, signal: AbortSignal) => Candidate[] | Promise<Candidate[]>;

/** The shell itself completes files and folders. */
type Completer = "files" | "folders" | Lookup;

/**
 * By a flag, else by the name of the value, as in `--patch <file>` or `<set>`.
 */
const completers: Record<string, Completer> = {
  "--context": contexts,
  "--contexts": contexts,
  "--from-context": sourceContexts,
  "--namespace": namespaces,
  "--leader-elect-namespace": namespaces,
  "--revision <N>": revisions,
  "--env": environments,
  "--only": projectSets,
  "--crd": crds,
  "--chart": "files",
  "--git": "folders",
  "--set-file": "files",
  "--signed-by": "files",
  set: sets,
  cluster: clusters,
  fleet: fleets,
  revision: revisions,
  id: fleetRevisions,
  file: "files",
  path: "files",
  folder: "folders",
};

export function completerOf({ wanted }: Position): Completer | undefined {
  if (wanted === "command") return subcommands;
  if (wanted === "flag") return flags;
  if (!wanted) return undefined;
  const { argChoices } = wanted;
  if (argChoices) return () => argChoices.map((value) => ({ value }));
  if (!(wanted instanceof Option)) return completers[wanted.name()];
  const valueName = /<(.*)>/.exec(wanted.flags)?.[1] ?? "";
  return (
    completers[wanted.flags] ?? completers[wanted.long ?? ""] ?? completers[valueName.toLowerCase()]
  );
}

/** Whether the value is a list with commas, as `<NAME,...>` says. */
export function takesList({ wanted }: Position): boolean {
  return wanted instanceof Option && /,(\.\.\.|…)>/.test(wanted.flags);
}

function subcommands({ command }: Typed): Candidate[] {
  const help = command.createHelp();
  return help
    .visibleCommands(command)
    .map((it) => ({ value: it.name(), about: help.subcommandDescription(it) }));
}

function flags({ command }: Pick<Typed, "command">): Candidate[] {
  const own = command.createHelp().visibleOptions(command);
  // A nested command takes the flags of those around it too, but not the program's.
  const outer = command.parent?.parent ? flags({ command: command.parent }) : [];
  return [
    ...own.map((it) => ({ value: it.long ?? it.short ?? "", about: it.description })),
    ...outer,
  ];
}
