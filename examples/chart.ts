// Upgrades a chart, runs its tests, and rolls it back if they fail.
// Usage: chart.ts NAMESPACE [TAG]
import { chart, connect } from "keelson";

const [namespace, tag = "1.0"] = process.argv.slice(2);

const cluster = await connect();
const blog = cluster.objectSet("blog", { namespace });
await blog.apply(chart("examples/blog", { values: { tag } }), {
  createNamespace: true,
  message: `deploy ${tag}`,
  rollbackOnFailure: true,
});
await blog.test().catch(async (error: unknown) => {
  await blog.rollback({ message: `the tests of ${tag} failed` });
  throw error;
});
for (const { revision, source, outcome, message } of (await blog.history()).revisions) {
  console.log(revision, source, outcome, message);
}
console.log("values:", (await blog.get()).values);
await cluster.close();
