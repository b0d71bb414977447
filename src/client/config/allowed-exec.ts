// Decides whether the entries of `--allow-exec` let an untrusted kubeconfig run its plugin.
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { knownPlugins, type KnownPlugin, type PluginOption } from "./known-plugins.js";

interface CommandLine {
  env: [name: string, value: string][];
  command: string;
  args: string[];
}

/** Undefined if an entry allows it. Else what is refused, in words that quote no value. */
export function execRefusal(entries: readonly string[], exec: CommandLine): string | undefined {
  const refusals = entries
    .map(parseEntry)
    .filter(({ command }) => command === exec.command)
    .map((entry) => refusalBy(entry, exec));
  if (refusals.includes(undefined)) return undefined;
  return refusals.find((refusal) => refusal !== "exec") ?? "exec";
}

/** As a shell reads `NAME=VALUE command argument`, without quoting. */
function parseEntry(entry: string): CommandLine {
  const words = entry.trim().split(/\s+/);
  const at = words.findIndex((word) => !/^\w+=/.test(word));
  const [command = entry, ...args] = at < 0 ? [] : words.slice(at);
  return { env: words.slice(0, at).map(splitAtEquals), command, args };
}

function refusalBy(entry: CommandLine, exec: CommandLine): string | undefined {
  const plugin = knownPlugins.find(({ command }) => command === basename(entry.command, ".exe"));
  const refusal = plugin?.subcommand.every((word) => entry.args.includes(word))
    ? refusedArgument(plugin, entry.args, exec.args)
    : refusedStart(entry.args, exec.args);
  return refusal ?? refusedVariable(plugin, entry, exec);
}

function refusedStart(allowed: readonly string[], args: readonly string[]): string | undefined {
  return allowed.every((word, index) => word === args[index]) ? undefined : "exec";
}

/** Apart from the plugin's known options, the arguments must be exactly the entry's. */
function refusedArgument(
  plugin: KnownPlugin,
  allowed: readonly string[],
  args: readonly string[],
): string | undefined {
  const [wanted, given] = [parseArguments(plugin, allowed), parseArguments(plugin, args)];
  if (!isDeepStrictEqual(given.rest, wanted.rest)) {
    const extra = given.rest.find((word) => word.startsWith("-") && !wanted.rest.includes(word));
    const [option = ""] = splitAtEquals(extra ?? "");
    return /^--[a-z-]{1,40}$/.test(option) ? `exec with this ${option}` : "exec";
  }
  const unmet = [...wanted.options].find(([option, value]) => given.options.get(option) !== value);
  return unmet && `exec without the allowed ${unmet[0].names[0]}`;
}

/** A known option stays among the rest if it is repeated, misplaced or has a strange value. */
function parseArguments(
  { options: known, subcommand }: KnownPlugin,
  args: readonly string[],
): { options: Map<PluginOption, string>; rest: string[] } {
  const options = new Map<PluginOption, string>();
  const rest: string[] = [];
  const waiting = [...args];
  for (let word; (word = waiting.shift()) !== undefined;) {
    const joined = word.startsWith("--") && word.includes("=");
    const [name, value] = joined ? splitAtEquals(word) : [word, waiting[0] ?? ""];
    const option = known.find(({ names }) => names.includes(name));
    const next = waiting[joined ? 0 : 1] ?? "";
    const splitsAnother = /^-[^=]*$/.test(rest.at(-1) ?? "") && /^[^-]/.test(next);
    const inPlace =
      !splitsAnother && (option?.global || subcommand.every((it) => rest.includes(it)));
    if (option && inPlace && !options.has(option) && option.value.test(value)) {
      options.set(option, value);
      if (!joined) waiting.shift();
    } else {
      rest.push(word);
    }
  }
  return { options, rest };
}

/** PATH, LD_PRELOAD, NODE_OPTIONS and many more would turn an allowed program into any program. */
function refusedVariable(
  plugin: KnownPlugin | undefined,
  entry: CommandLine,
  exec: CommandLine,
): string | undefined {
  const [wanted, given] = [new Map(entry.env), new Map(exec.env)];
  for (const [name, value] of given) {
    if (wanted.has(name) || plugin?.variables.get(name)?.test(value)) continue;
    return /^\w{1,60}$/.test(name) ? `exec.env with this ${name}` : "exec.env";
  }
  const unmet = entry.env.find(([name, value]) => given.get(name) !== value);
  return unmet && `exec.env without the allowed ${unmet[0]}`;
}

function splitAtEquals(word: string): [string, string] {
  const [name = "", ...value] = word.split("=");
  return [name, value.join("=")];
}
