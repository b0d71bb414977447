// Turns helm's standard error into errors and warnings that show no Secret value.
import { printable } from "../../objects/printable.js";

export function problemIn(stderr: string, mask: (text: string) => string): string {
  return printable(mask(stderr));
}

export function warningsIn(stderr: string, mask: (text: string) => string): string[] {
  return mask(stderr).split("\n").map(printable).filter(Boolean);
}
