// Parses the command line, runs the subcommand, and prints its outcome.
import { Command, CommanderError } from "commander";
import { KeelsonError } from "../objects/errors.js";
import type { CommandModule } from "./command.js";
import { adviceFor } from "./helm-habits.js";
import { linesOf } from "./output/line.js";
import {
  failure,
  printOutcome,
  type ExitStatus,
  type Format,
  type Outcome,
} from "./output/outcome.js";
import type { Terminal } from "./output/terminal.js";

/** The package's version, which the bundler fills in. */
declare const KEELSON_VERSION: string;

// Only the command that was asked for is loaded.
export const commands: [name: string, summary: string, load: () => Promise<CommandModule>][] = [
  [
    "apply",
    "Make a cluster equal to a set of objects, or a chart",
    () => import("./commands/apply.js"),
  ],
  ["diff", "Show what apply would change", () => import("./commands/diff.js")],
  ["status", "Show the health of a set's objects", () => import("./commands/status.js")],
  ["history", "List a set's revisions", () => import("./commands/history.js")],
  ["get", "Print a revision's objects, values or notes", () => import("./commands/get.js")],
  ["rollback", "Return a set to an earlier revision", () => import("./commands/rollback.js")],
  ["test", "Run a chart's tests", () => import("./commands/test.js")],
  ["list", "List the sets on a cluster", () => import("./commands/list.js")],
  ["delete", "Delete a set and its objects", () => import("./commands/delete.js")],
  ["project", "Work on all the sets of a keelson.yaml", () => import("./commands/project.js")],
  ["reconcile", "Have a Manifest or Fleet checked now", () => import("./commands/reconcile.js")],
  ["fleet", "Show and steer the rollouts of Fleets", () => import("./commands/fleet.js")],
  ["cluster", "Add, list and remove a hub's clusters", () => import("./commands/cluster.js")],
  ["ui", "Show Fleets and sets in a browser", () => import("./commands/ui.js")],
  ["sandbox", "Run a local control plane to try things on", () => import("./commands/sandbox.js")],
  ["types", "Write TypeScript types for CRDs", () => import("./commands/types.js")],
  ["install", "Install the controller on a cluster", () => import("./commands/install.js")],
  ["uninstall", "Remove the controller from a cluster", () => import("./commands/uninstall.js")],
  ["controller", "Reconcile Manifests and Fleets", () => import("./commands/controller.js")],
  ["completion", "Print a shell's completion script", () => import("./commands/completion.js")],
];

function examplesText(examples: CommandModule["examples"]): string {
  const blocks = Object.entries(examples).map(([purpose, line]) => `  # ${purpose}\n  ${line}`);
  return `\nExamples:\n${blocks.join("\n\n")}`;
}

const footer = `${examplesText({
  "Start a cluster to try Keelson on": "keelson sandbox",
  "See what would change": "keelson diff shop -f deploy/",
  "Apply, wait until healthy, and delete what left the set": "keelson apply shop -f deploy/",
  "Install or upgrade a Helm chart": "keelson apply shop --chart ./chart --values prod.yaml",
  "Undo the last change": "keelson rollback shop",
})}

Exit status: 0 done; 1 the cluster differs or is not healthy; 2 error.`;

/** Never throws. */
export async function runProgram(
  typed: readonly string[],
  terminal: Terminal,
  signal: AbortSignal,
): Promise<ExitStatus> {
  // What the completion scripts call. Its arguments are a half-typed line, and must not be parsed.
  if (typed[0] === "__complete") {
    const { printAnswer } = await import("./completion/answer.js");
    return printAnswer(typed.slice(1), newProgram(terminal), commands, terminal);
  }
  const args = commandFirst(typed.flatMap(splitShortFlag));
  const asked = args[0] === "help" ? args[1] : args[0];
  let format = formatIn(args);
  let outcome: Outcome | undefined;
  const program = newProgram(terminal);
  try {
    for (const [name, summary, load] of commands) {
      const command = program.command(name).summary(summary).description(summary);
      if (name !== asked) continue;
      const module = await load();
      module.define(command.addHelpText("after", examplesText(module.examples)));
      for (const leaf of command.commands.length > 0 ? command.commands : [command]) {
        leaf.action(async () => {
          format = leaf.opts<{ output?: Format }>().output ?? "text";
          outcome = await module.run(leaf, {
            terminal,
            format,
            signal,
            warnings: format === "markdown" ? [] : undefined,
          });
        });
      }
    }
    await program.parseAsync(args.length > 0 ? args : ["--help"], { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const outer = program.commands.find((it) => it.name() === asked);
    const command = outer?.commands.find((it) => it.name() === args[1]) ?? outer;
    outcome = failure(error instanceof CommanderError ? usageError(error, command, args) : error);
  }
  if (outcome) printOutcome(outcome, terminal, format);
  return outcome?.status ?? 0;
}

function newProgram(terminal: Terminal): Command {
  return new Command("keelson")
    .description("Keeps Kubernetes clusters equal to a declared set of objects.")
    .version(KEELSON_VERSION, "-V, --version", "Show the version")
    .helpOption("-h, --help", "Show help")
    .helpCommand("help [command]", "Show a command's flags and examples")
    .addHelpText("after", footer)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.print(linesOf(text.replace(/\n$/, ""))),
      writeErr: () => {},
    });
}

function usageError(
  { code, message }: CommanderError,
  command: Command | undefined,
  args: readonly string[],
): KeelsonError {
  const names = command?.commands.map((it) => it.name()).join(", ");
  const what =
    code === "commander.help"
      ? names
        ? `give one of ${names}`
        : "no such command"
      : message.replace(/^error: /, "");
  const known = command?.options.map(({ long }) => long) ?? [];
  if (known.includes("--context") && what.startsWith("unknown option '--contexts")) {
    return new KeelsonError(
      "InvalidInput",
      "this command works on one cluster; run it once for each --context",
    );
  }
  const help =
    [command?.parent?.parent, command?.parent, command]
      .flatMap((it) => it?.name() ?? [])
      .join(" ") || "keelson";
  const advice = adviceFor(args, what, known);
  // The advice replaces a guess at a similar name.
  const lines = advice ? [what.replace(/\n\(Did you mean .*/, ""), advice] : [what];
  return new KeelsonError("InvalidInput", [...lines, `See '${help} --help'.`].join("\n"));
}

/** kubectl reads `-n=shop` as `-n shop`. */
function splitShortFlag(arg: string): string[] {
  return /^-[a-z]=/.test(arg) ? [arg.slice(0, 2), arg.slice(3)] : [arg];
}

/** kubectl takes flags before the command too, as in `--context prod apply`. */
function commandFirst(args: string[]): string[] {
  let at = 0;
  while (args[at]?.startsWith("-")) at += /^(--[^=]+|-[a-z])$/.test(args[at] ?? "") ? 2 : 1;
  const command = commands.find(([name]) => name === args[at]);
  return command ? [command[0], ...args.toSpliced(at, 1)] : args;
}

/** The format for reporting a command line that cannot be parsed. */
function formatIn(args: readonly string[]): Format {
  const match = /(?:^| )(?:-o ?|--output[ =])(json|ndjson|markdown)(?: |$)/.exec(args.join(" "));
  if (match?.[1] === "markdown" && !args.slice(0, 2).includes("diff")) return "text";
  return (match?.[1] as Format | undefined) ?? "text";
}
