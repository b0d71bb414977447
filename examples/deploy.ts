// Deploys a folder of manifests, and prints what happens as it happens.
// Usage: deploy.ts NAMESPACE [FOLDER]
import { connect, readManifests, type RunEvent } from "keelson";

const [namespace, folder = "examples/shop"] = process.argv.slice(2);

function report(event: RunEvent): void {
  if (event.type === "change") console.log(event.entry.subject, event.entry.action);
  if (event.type === "health") console.log(event.entry.subject, event.entry.status);
}

const cluster = await connect();
const shop = cluster.objectSet("shop", { namespace });
const { entries } = await shop.apply(await readManifests(folder), {
  createNamespace: true,
  onEvent: report,
});
console.log(`${entries.length} objects are healthy`);
await cluster.close();
