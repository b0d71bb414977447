// The flags of each kind of source, and the one kind that a command line names.
import { Option, type Command } from "commander";
import { invalidInput } from "../../objects/errors.js";
import { sourceKinds } from "../../sources/source-kinds.js";
import type { SourceKind } from "../../sources/source.js";
import { once, repeated } from "./flag-values.js";

/** Several kinds may have the same one. */
function flagsOf(kinds: readonly Pick<SourceKind, "flags">[]): NonNullable<SourceKind["flags"]> {
  return [...new Set(kinds.flatMap((kind) => kind.flags ?? []))];
}

export function addSourceFlags(
  command: Command,
  kinds: readonly Pick<SourceKind, "flags">[] = sourceKinds,
): void {
  const flags = flagsOf(kinds);
  for (const { syntax, help, repeatable } of flags) {
    const option = new Option(syntax, help);
    if (option.required && repeatable) option.argParser(repeated);
    else if (option.required) option.argParser(once);
    command.addOption(option);
  }
  for (const { mistakenAs } of flags) {
    if (!mistakenAs || command.options.some(({ long }) => long === mistakenAs)) continue;
    command.addOption(new Option(`${mistakenAs} [value]`).hideHelp());
  }
}

/** Undefined if no source is named. Throws if a flag does not go with the one that is. */
export function kindNamedBy(given: object): SourceKind | undefined {
  const isGiven = (syntax: string): boolean => new Option(syntax).attributeName() in given;
  const named = sourceKinds.filter(({ name, flags }) => flags && name in given);
  const flags = flagsOf(sourceKinds);
  for (const flag of flags) {
    const { syntax, mistakenAs } = flag;
    const owners = sourceKinds.filter((kind) => kind.flags?.includes(flag));
    const owner = owners.find((kind) => named.includes(kind));
    const selectors = (owner ? [owner] : owners).map(selectorOf).join(" or ");
    if (isGiven(syntax) && !owner) throw invalidInput(`${nameOf(syntax)} needs ${selectors}`);
    if (!mistakenAs || !isGiven(mistakenAs)) continue;
    const real = flags.find((it) => new Option(it.syntax).long === mistakenAs);
    if (real && !owner) continue;
    const typed = nameOf(real?.syntax ?? mistakenAs);
    throw invalidInput(`with ${selectors}, write ${nameOf(syntax)} instead of ${typed}`);
  }
  const [first, second] = named;
  if (!first || !second) return first;
  throw invalidInput(`${selectorOf(second)} cannot be used with ${selectorOf(first)}`);
}

function selectorOf({ flags }: SourceKind): string {
  return nameOf(flags?.[0]?.syntax ?? "");
}

/** The short flag, if there is one. */
function nameOf(syntax: string): string {
  return syntax.replace(/[, ].*/, "");
}
