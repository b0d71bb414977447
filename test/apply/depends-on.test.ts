import { expect, it } from "vitest";
import {
  dependencyFinder,
  describeMiss,
  parseDependency,
} from "../../src/apply/input/depends-on.js";
import { subjectOf } from "../../src/objects/identity.js";

const versions = { Deployment: "apps/v1", Job: "batch/v1", Knative: "serving.knative.dev/v1" };

function refOf(subject) {
  const [kind, ...rest] = subject.split("/");
  const [name, namespace] = rest.reverse();
  return {
    apiVersion: versions[kind] ?? "v1",
    kind: kind.replace("Knative", "Service"),
    namespace,
    name,
  };
}

function search(text, subjects) {
  const refs = subjects.map(refOf);
  const found = dependencyFinder(refs)(parseDependency(text), refs[0]);
  return { found, miss: () => describeMiss(parseDependency(text), refs[0], found, refs) };
}

// The first object is the dependent, and the second what it should find.
it.for([
  ["Job/db", "Deployment/a/web", "Job/a/db", "Job/b/db"],
  ["batch/Job/db", "Deployment/a/web", "Job/a/db"],
  ["job.batch/db", "Deployment/a/web", "Job/a/db"],
  ["/Service/db", "Deployment/a/web", "Service/a/db", "Knative/a/db"],
  ["batch/namespaces/b/Job/db", "Deployment/a/web", "Job/b/db", "Job/a/db"],
  ["/Namespace/b", "Deployment/a/web", "Namespace/b"],
  ["Job/db", "PersistentVolume/disk", "Job/a/db"],
  ["Job/db", "Deployment/a/web-prod", "Job/a/db-prod", "Job/a/db-backup-prod"],
  ["Job/db", "Deployment/a/eu-web-prod", "Job/a/eu-db-prod", "Job/a/us-db-prod"],
  ["Job/db", "Deployment/a/web-v2", "Job/a/db", "Job/a/db-v2"],
  ["Job/db", "Deployment/a/web-prod", "Job/a/db-prod-3f9c2ab"],
  ["ConfigMap/env", "Job/a/db-prod-3f9c2ab", "ConfigMap/a/env-prod-g7h2k9m5bt"],
])("finds %s for %s", ([text, ...subjects]) => {
  expect(search(text, subjects).found.map(subjectOf)).toEqual([subjects[1]]);
});

it.for([
  ["Job/migrat", "did you mean Job/migrate?", "Job/a/seed", "Job/a/migrate"],
  ["Job/db", "did you mean Job/db-backup?", "Job/a/up", "Job/a/db-backup"],
  ["Job/db", "did you mean batch/namespaces/b/Job/db?", "Job/b/db"],
  ["Jbo/db", "did you mean Job/db?", "Job/a/db"],
  ["batch/namespaces/base/Job/db", "did you mean Job/db?", "Job/a/db-prod"],
  ["Job/bd-prod", "did you mean Job/db-prod?", "Job/a/db-prod"],
  ["Deployment/web", /not in the input$/],
  ["Service/db", "/namespaces/a/Service/db, serving.knative.dev/", "Service/a/db", "Knative/a/db"],
])("takes no guess at %s, and says %s", async ([text, message, ...subjects]) => {
  const { found, miss } = search(text, ["Deployment/a/web-prod", ...subjects]);
  expect(found).not.toHaveLength(1);
  expect(await miss()).toMatch(message);
});

it.for(["db", "a/b/c/d", "Job/"])("refuses the reference %s", (text) => {
  expect(() => parseDependency(text)).toThrow("write Kind/name");
});

it("finds every object that may be the renamed one", () => {
  const jobs = ["Job/a/migrate-prod", "Job/a/api-migrate-prod"];
  const { found } = search("Job/migrate", ["Deployment/a/api-server-prod", ...jobs]);
  expect(found.map(subjectOf)).toEqual(jobs);
});
