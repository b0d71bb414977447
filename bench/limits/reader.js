// Reads the input of one case, and writes down how that ended.
import { readFileSync, writeFileSync } from "node:fs";
import { cases } from "./cases.js";

const [name, path, output] = process.argv.slice(2);
const input = { path, bytes: () => readFileSync(path), text: () => readFileSync(path, "utf8") };
let outcome = "accepted";
try {
  await cases[name].read(input);
} catch (error) {
  if (error.name !== "KeelsonError") throw error;
  outcome = `${error.code} ${error.message}`;
}
writeFileSync(output, outcome);
