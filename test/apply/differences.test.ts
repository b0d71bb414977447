import { expect, it } from "vitest";
import { forDisplay } from "../../src/apply/differences.js";

const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, type: "Opaque" };

it("masks a misspelt field of a Secret", () => {
  const { after } = forDisplay(undefined, { ...secret, stringdata: { pw: "CANARY" } });
  expect(after).toEqual({ ...secret, stringdata: "***" });
});

it("masks the annotations that copy a Secret's values", () => {
  const annotations = { plain: "was CANARY", encoded: btoa("CANARY"), note: "rotated" };
  const live = { ...secret, metadata: { name: "s", annotations }, data: { pw: btoa("CANARY") } };
  expect(forDisplay(live, undefined).before.metadata.annotations).toEqual({
    plain: "***",
    encoded: "***",
    note: "rotated",
  });
});
