import { expect, it } from "vitest";
import { isMetadataEdited } from "../../../src/controller/reconciler/metadata-edits.js";

const owner = { field: "operator", group: "example.com" };
const annotated = (key: string, value: string, manager: string) => ({
  metadata: {
    annotations: { [key]: value },
    managedFields: [
      { manager, fieldsV1: { "f:metadata": { "f:annotations": { [`f:${key}`]: {} } } } },
    ],
  },
});

it.each([
  ["example.com/paused", "kubectl-annotate", true],
  ["example.com/synced-at", "operator", false],
  ["example.com/synced-at", "keelson-edit", false],
  ["keelson.dev/cluster-uid", "kubectl-annotate", false],
])("takes %s by %s for an edit: %s", (key, manager, isEdit) => {
  const [first, second] = ["1", "2"].map((value) => annotated(key, value, manager));
  expect(isMetadataEdited(first, second, owner)).toBe(isEdit);
  expect(isMetadataEdited(first, { metadata: {} }, owner)).toBe(isEdit);
  expect(isMetadataEdited(first, first, owner)).toBe(false);
});
