// Does what Bun and Deno must be able to do. Its argument is a kubeconfig with a wrong server name.
import { connect, readManifests } from "keelson";
import "keelson/controller";
import "keelson/runtime";
import "keelson/testing";

const [namespace, misnamed] = process.argv.slice(2);
const messageOf = (error: Error) => error.message;
console.log(await readManifests("absent.yaml").catch(messageOf));

const impostor = await connect({ kubeconfig: misnamed });
console.log(await impostor.client.request("/version").then(() => "trusted", messageOf));

const cluster = await connect();
const set = cluster.objectSet("portable", { namespace });
await set.apply([{ kind: "ConfigMap", metadata: { name: "a" } }]);
const stop = new AbortController();
const selecting = { namespace, fieldSelector: "metadata.name=a", signal: stop.signal };
for await (const { type } of cluster.client.watch("ConfigMap", selecting)) {
  console.log(type);
  if (type === "Deleted") stop.abort();
  if (type !== "Listed") continue;
  await cluster.client.delete("ConfigMap", { namespace, name: "a", dryRun: true });
  console.log((await set.delete()).entries[0]?.action);
}
await cluster.close();
