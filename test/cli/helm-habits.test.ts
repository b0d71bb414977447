import { expect, it } from "vitest";
import { adviceFor } from "../../src/cli/helm-habits.js";

it("advises the unmasked values in place of --reuse-values", () => {
  const args = ["apply", "shop", "--chart", "./shop", "--reuse-values"];
  expect(adviceFor(args, "unknown option '--reuse-values'", [])).toContain("--show-secrets");
});
