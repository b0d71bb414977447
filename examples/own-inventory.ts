// Applies and deletes objects without a set, as a program that has its own inventory would.
// Usage: own-inventory.ts NAMESPACE
import { connect } from "keelson";

const [namespace = "default"] = process.argv.slice(2);

const cluster = await connect();
const { client, manager } = cluster;
const owner = { name: "billing", namespace };
const rates = { kind: "ConfigMap", metadata: { name: "rates", namespace }, data: { vat: "20" } };
console.log("labels:", Object.keys(manager.ownerLabels(owner)).join(" "));

await manager.apply(manager.withOwnerLabels([rates], owner), { wait: true });
const live = await client.get("ConfigMap", rates.metadata);
console.log("owner:", manager.ownerOf(live)?.name);
console.log("sets:", (await cluster.listSets({ namespace })).length);

await manager.delete([rates], { ownedBy: owner });
await manager.waitForTermination([rates]);
console.log("after deletion:", await client.find("ConfigMap", rates.metadata));
await cluster.close();
