import { expect, it } from "vitest";
import { generatedPages } from "../../scripts/docs/pages.js";

/** Prettier pads the cells of tables, and drops needless escapes. */
const unformatted = (text: string) =>
  text.replace(/ +/g, " ").replace(/-+/g, "-").replaceAll("\\", "");

it("has current flags and fields in the reference; `npm run docs` writes them", async () => {
  for (const { path, text, fresh } of await generatedPages()) {
    expect(text, path).toContain("<!-- npm run docs: ");
    expect(unformatted(text), path).toBe(unformatted(fresh));
  }
});
