// Writes the flags and fields in docs/reference anew.
import { writeFileSync } from "node:fs";
import { format, resolveConfig } from "prettier";
import { generatedPages } from "./pages.js";

for (const { path, fresh } of await generatedPages()) {
  writeFileSync(path, await format(fresh, { ...(await resolveConfig(path)), filepath: path }));
}
