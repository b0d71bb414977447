// Prints the URL of every script that importing the root and connecting have loaded.
import { Session } from "node:inspector/promises";
import { connect, readyAtCurrentGeneration } from "keelson";

await connect({ healthChecks: readyAtCurrentGeneration([{ apiVersion: "v1", kind: "Pod" }]) });

const session = new Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => console.log(params.url));
await session.post("Debugger.enable");
session.disconnect();
