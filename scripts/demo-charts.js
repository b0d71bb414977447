// A chart repository on loopback, so that the demo's Fleets have versions to show.
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create } from "tar";

async function pack(name, version, objects) {
  const cwd = await mkdtemp(join(tmpdir(), "keelson-demo-"));
  const write = (path, value) => writeFile(join(cwd, name, path), JSON.stringify(value));
  try {
    await mkdir(join(cwd, name, "templates"), { recursive: true });
    await write("Chart.yaml", { apiVersion: "v2", name, version });
    for (const object of objects) await write(`templates/${object.kind}.yaml`, object);
    return await create({ cwd, gzip: true }, [name]).concat();
  } finally {
    await rm(cwd, { recursive: true });
  }
}

export async function serveCharts() {
  const [entries, files] = [{}, new Map()];
  const server = createServer(({ url }, response) => {
    response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const repo = `http://127.0.0.1:${server.address().port}`;
  return {
    /** Gives the `source` of a Fleet. The objects must be of different kinds. */
    async publish(name, version, objects) {
      const file = `${name}-${version}.tgz`;
      files.set(`/${file}`, await pack(name, version, objects));
      (entries[name] ??= []).push({ name, version, urls: [file] });
      files.set("/index.yaml", JSON.stringify({ apiVersion: "v1", entries }));
      return { chart: { repo, name, version } };
    },
    close: () => server.close().closeAllConnections(),
  };
}
