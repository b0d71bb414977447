// A problem with an object, and the option that would get past it, as data.

/** An option to recommend. It is rendered late, as a flag or as a field of a Manifest. */
export interface Advice {
  option:
    | "adopt"
    | "conflicts"
    | "createNamespace"
    | "deleteData"
    | "maxDeletes"
    | "recreate"
    | "rerender";
  value?: string | number;
  /** When to use it: "if the deletions are meant". */
  condition?: string;
  /** What it does: "takes it over". */
  effect?: string;
  /** What else the option would do. */
  caution?: string;
}

/** Why an object is kept, skipped or failed, or why a run is refused. */
export interface Problem {
  reason: string;
  message: string;
  retryable?: boolean;
  advice?: Advice;
}

/** How the user gives options: as flags of the command, or as fields of a resource's spec. */
export type OptionSyntax = "flag" | "field";

export function describeAdvice(advice: Advice, syntax: OptionSyntax): string {
  const { option, value, condition, effect, caution } = advice;
  const flag = `--${option.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
  const [verb, name] = syntax === "flag" ? ["pass", flag] : ["set", option];
  const words = [condition && `${condition},`, effect ? undefined : verb, name, value, effect];
  return words.filter((word) => word !== undefined).join(" ") + (caution ? ` (${caution})` : "");
}

export function describeProblem(
  { message = "", advice }: Partial<Problem>,
  syntax: OptionSyntax,
): string {
  if (!advice) return message;
  const joint = message.endsWith("?") ? " " : (advice.condition ?? advice.effect) ? "; " : ", or ";
  return message + joint + describeAdvice(advice, syntax);
}
