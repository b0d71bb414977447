import { expect, it } from "vitest";
import { fieldChanges, forDisplay } from "../../src/apply/plan/compare.js";
import { toYaml } from "../../src/manifests/write.js";
import { configMap, widget } from "../support/objects.js";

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

const holding = (name, pw) => ({
  ...secret,
  metadata: { name },
  stringData: { pw, same: "CANARY" },
});
const asText = (it) => `# was CANARY\n${toYaml(configMap("plain"))}---\n${toYaml(it)}`;

it.each([
  ["a List", (it) => ({ inline: [{ kind: "List", items: [it] }] })],
  ["a SecretList", (it) => ({ kind: "SecretList", items: [{ ...it, kind: undefined }] })],
  ["YAML text", (it) => ({ file: asText(it) })],
  [
    "JSON within JSON",
    (it) => ({ file: JSON.stringify(configMap("c", { k: JSON.stringify(it) })) }),
  ],
  ["text that does not parse", (it) => ({ file: `${asText(it)}{{ end }}` })],
  ["base64", (it) => ({ binaryData: { file: btoa(asText(it)) } })],
])("masks a Secret in %s, and shows that it changes", (_, embed) => {
  const [before, after] = ["CANARY1", "CANARY2"].map((pw) => ({
    ...widget("a.example", "w"),
    spec: embed(holding("s", pw)),
  }));
  const shown = forDisplay(before, after);
  expect(JSON.stringify(shown)).not.toMatch(/CANARY|Q0FOQVJ|NBTkFS|DQU5BU/);
  expect(fieldChanges(shown.before, shown.after, [])).toHaveLength(1);
});

it("shows a reference to a Secret, and no change in a Secret that only moved", () => {
  const ref = { kind: "Secret", name: "tls" };
  const of = (...inline) => ({ ...widget("a.example", "w"), spec: { ref, inline } });
  const { after } = forDisplay(of(holding("a", "1")), of(holding("b", "2"), holding("a", "1")));
  expect(after.spec.ref).toEqual(ref);
  expect(after.spec.inline[1].stringData).toEqual({ pw: "***", same: "***" });
});
