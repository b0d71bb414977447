import { expect, it } from "vitest";
import { describeProblem } from "../../src/objects/advice.js";

it.for([
  [
    { option: "deleteData", effect: "deletes it" },
    "; --delete-data deletes it",
    "; deleteData deletes it",
  ],
  [{ option: "createNamespace" }, ", or pass --create-namespace", ", or set createNamespace"],
  [
    { option: "maxDeletes", value: 0, condition: "if so" },
    "; if so, pass --max-deletes 0",
    "; if so, set maxDeletes 0",
  ],
])("renders %o as a flag or a field, and leaves the message as it is", ([advice, flag, field]) => {
  const message = "ConfigMap/shop/web--recreate is refused";
  expect(describeProblem({ message, advice }, "flag")).toBe(message + flag);
  expect(describeProblem({ message, advice }, "field")).toBe(message + field);
});
