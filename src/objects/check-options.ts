// Refuses the slips in an options object that TypeScript would. In plain JavaScript, a misspelt
// `dryRun` would delete, and so would `deleteData: "false"`.
import { invalidInput } from "./errors.js";

/** The values that each option may have. An empty list allows any. */
export type Choices<Options> = Record<keyof Options, readonly unknown[]>;

export const trueOrFalse = [true, false];

export function checkOptions(options: object, choices: Record<string, readonly unknown[]>): void {
  for (const [name, value] of Object.entries<unknown>({ ...options })) {
    if (value === undefined || value === null) continue;
    const allowed = choices[name];
    if (!allowed) throw invalidInput(`this call has no option ${name}; nothing was changed`);
    if (allowed.length === 0 || allowed.includes(value)) continue;
    const expected = allowed.map((it) => JSON.stringify(it)).join(" or ");
    throw invalidInput(`the option ${name} must be ${expected}, not ${JSON.stringify(value)}`);
  }
}
