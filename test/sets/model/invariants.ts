// What must hold after any run, as seen from the cluster before and after it and from its requests.
// Nothing here asks the engine whether a run went well.
import assert from "node:assert/strict";
import { password } from "./operations.js";

const isWorkload = ({ kind }) => kind === "Deployment" || kind === "StatefulSet";
const isClaim = ({ kind }) => kind === "PersistentVolumeClaim";
const secretOf = ({ spec }) => spec.template.spec.containers[0].envFrom[0].secretRef.name;
const claimOf = ({ kind, spec }) =>
  kind === "StatefulSet"
    ? "data-db-8-0"
    : spec.template.spec.volumes?.[0]?.persistentVolumeClaim.claimName;
export const setOf = (live) => live?.metadata.labels?.["keelson.dev/name"];
export const storesInventory = ({ path }) => path.includes("/secrets/keelson.");

/** What a run may have changed: not the status, nor what controllers write. */
function contentOf({ kind, metadata, data, stringData, spec }) {
  const labels = Object.keys(metadata.labels ?? {}).filter((key) => key.startsWith("content-"));
  if (kind === "ConfigMap") return [labels, data];
  if (kind === "Secret") return [labels, stringData?.shared ?? atob(data.shared)];
  if (kind === "PersistentVolumeClaim") return [labels];
  return [labels, spec.replicas, secretOf({ spec }), claimOf({ kind, spec })];
}

/** The part of a value that `wanted` speaks of. */
function within(actual, wanted) {
  if (Array.isArray(wanted)) return actual.filter((it) => wanted.includes(it));
  if (typeof wanted !== "object") return wanted === undefined ? undefined : actual;
  return Object.fromEntries(Object.keys(wanted).map((key) => [key, actual[key]]));
}

/** Holds whether the run succeeded, failed or was killed. */
export function checkRun({ side, input, options, before, after, writes, output, error, ...run }) {
  const declared = new Set(input.map(({ metadata }) => metadata.name));
  const gone = [...before.values()].filter(
    ({ metadata: { name, uid } }) => after.get(name)?.metadata.uid !== uid,
  );
  const deletes = writes.filter((it) => it.method === "DELETE" && !storesInventory(it));

  for (const [name, live] of before) {
    const isOurs =
      setOf(live) === side || name === "data-db-8-0" || run.listed.get(name) === live.metadata.uid;
    const mayWrite = name !== "copy" && (isOurs || (options.adopt && declared.has(name)));
    if (mayWrite) continue;
    assert.ok(!gone.includes(live), `8: ${name} is not the set's, and was deleted`);
    assert.deepEqual(
      [contentOf(after.get(name)), setOf(after.get(name))],
      [contentOf(live), setOf(live)],
      `6: ${name} is not the set's`,
    );
  }
  for (const live of gone) {
    const { name } = live.metadata;
    assert.ok(!declared.has(name), `8: ${name} is declared, and was deleted`);
    assert.ok(setOf(live) === side || name === "data-db-8-0", `8: ${name} lacked the labels`);
    // An entry without a UID, as a killed run or a restored inventory has them, goes by the labels.
    const isListed =
      run.listed.has(name) && [undefined, live.metadata.uid].includes(run.listed.get(name));
    const isProven =
      isListed || live.metadata.managedFields.some(({ manager }) => manager === "keelson");
    assert.ok(options.adopt || isProven || name === "data-db-8-0", `8: ${name} was only labelled`);
    assert.ok(!name.startsWith("kept-"), `10: ${name} is annotated to be kept`);
    assert.ok(options.deleteData || !isClaim(live), `10: ${name} is data`);
    const user = [...after.values()].find(
      (it) => isWorkload(it) && [secretOf(it), claimOf(it)].includes(name),
    );
    assert.equal(user?.metadata.name, undefined, `rule 2: a survivor needs ${name}`);
  }
  for (const workload of options.deleteData ? [] : gone.filter(isWorkload)) {
    const [claim, key] = [claimOf(workload), secretOf(workload)];
    const isHandedOn = input.some((it) => isWorkload(it) && claimOf(it) === claim);
    assert.ok(
      !after.has(claim) || isHandedOn || !gone.includes(before.get(key)),
      `rule 2: ${claim} stays without ${key}`,
    );
  }
  for (const [name, live] of after) {
    if (before.get(name)?.data?.token)
      assert.equal(live.data.token, before.get(name).data.token, `rule 3: ${name}`);
  }

  for (const { body } of deletes)
    assert.match(body, /"uid":.*"resourceVersion":/, "8: preconditions");
  const isUnhealthy = input.some(({ data }) => data?.shared === "v3");
  assert.ok(!isUnhealthy || deletes.length === 0, "7: pruned though the set is not healthy");
  const lastApply = writes.findLastIndex(
    (it) => !storesInventory(it) && it.headers["content-type"]?.includes("apply-patch"),
  );
  assert.ok(
    deletes.every((it) => writes.indexOf(it) > lastApply),
    "7: pruned before the last apply",
  );

  if (run.verb === "apply") {
    assert.ok(gone.length <= (options.maxDeletes ?? Infinity), "9: past the given limit");
    if (options.maxDeletes === undefined && run.lastInput) {
      const size = run.lastInput.length;
      const amount = gone.filter(({ metadata }) => run.lastInput.includes(metadata.name)).length;
      assert.ok(
        amount <= Math.max(3, size / 2) && (amount < size || size < 2),
        `rule 1: ${amount} of ${size}`,
      );
    }
  }
  if (run.isPartial) assert.deepEqual(gone, [], "rule 1: pruned by a partial input");
  if (/nothing was (changed|deleted)/i.test(error?.message ?? ""))
    assert.deepEqual(writes, [], "9: wrote, then refused");
  if (run.isProven)
    assert.doesNotMatch(
      error?.message ?? "",
      /restored from a backup/,
      "rule 5: the evidence was sure",
    );
  for (const value of [0, 1, 2, 3].map(password)) {
    assert.ok(
      !output.includes(value) && !output.includes(btoa(value)),
      "12: a Secret's value is in the output",
    );
  }
}

/** Holds after a run that succeeded: the set is as declared, and what else is left has a reason. */
export function checkConverged({ side, input, options, after, inventory, unproven }) {
  for (const object of input) {
    const { name } = object.metadata;
    const [live, wanted] = [after.get(name), contentOf(object)];
    assert.equal(setOf(live), side, `${name} is not in the set`);
    // Without its managedFields, a restored object does not say which of its fields were once declared.
    const actual = contentOf(live).map((part, at) =>
      unproven.has(live.metadata.uid) ? within(part, wanted[at]) : part,
    );
    assert.deepEqual(actual, wanted, `${name} is not as declared`);
  }
  const declared = input.map(({ metadata }) => metadata.name);
  const left = [...after.values()].filter(
    (it) => setOf(it) === side && !["copy", ...declared].includes(it.metadata.name),
  );
  const workloads = [...after.values()].filter(isWorkload);
  const hasData = !options.deleteData && [...after.values()].some(isClaim);
  for (const {
    kind,
    metadata: { name },
  } of left) {
    const isNeeded = workloads.some((it) => [secretOf(it), claimOf(it)].includes(name));
    assert.ok(
      isNeeded || (hasData && ["Secret", "PersistentVolumeClaim"].includes(kind)),
      `4: ${name} is stranded`,
    );
  }
  const listed = [...(inventory?.members.values() ?? [])].map(({ ref }) => ref.name);
  const expected = [...declared, ...left.map(({ metadata }) => metadata.name)];
  assert.deepEqual(
    listed.filter((name) => name !== "data-db-8-0").sort(),
    expected.sort(),
    "4, 11: the inventory",
  );
  if (inventory) assert.notEqual(listed.length, 0, "11: an empty inventory is left");
}
