// Loopback ports for tests. None is released and then used, as another process could take it.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Server } from "node:net";

/** Binds a free loopback port. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/**
 * A loopback port that refuses connections until it is released. It is the near end of an open
 * connection, so nothing listens there and the kernel gives the port to no one else.
 */
export async function refusingPort() {
  const server = createServer((socket) => socket.on("error", () => {}).resume());
  const host = "127.0.0.1";
  const socket = connect({ host, port: await listen(server), localAddress: host });
  await once(socket, "connect");
  return { port: socket.localPort!, release: () => void (socket.destroy(), server.close()) };
}
