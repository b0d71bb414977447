// A loopback TCP proxy that puts a round-trip time between a client and a local API server.
//
//   node delay-proxy.js TARGET_PORT ROUND_TRIP_MS
//
// Prints the port it listens on. TLS passes through untouched. It ends when its input does.
import net from "node:net";

const [targetPort, roundTripMs] = process.argv.slice(2).map(Number);
const later = (action) => setTimeout(action, roundTripMs / 2);

function forward(from, to) {
  from.setNoDelay(true);
  from.on("data", (chunk) => later(() => to.write(chunk)));
  from.on("close", () => later(() => to.end()));
  from.on("error", () => later(() => to.destroy()));
}

const server = net.createServer((client) => {
  const upstream = net.connect(targetPort, "127.0.0.1");
  forward(client, upstream);
  forward(upstream, client);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.resume().on("end", () => process.exit());
