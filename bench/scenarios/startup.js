import { measure, median } from "../measure.js";
import { keelson } from "../tools.js";

const commands = {
  "node -e 0": [process.execPath, "-e", "0"],
  "keelson --help": [...keelson, "--help"],
};

/** What the command adds to Node's own start. Short runs are noisy, so each is taken five times. */
export async function run({ runs }) {
  const samples = [];
  for (let round = 0; round < runs * 5; round++) {
    for (const [name, argv] of Object.entries(commands)) {
      // An empty environment, since NODE_EXTRA_CA_CERTS alone can triple the time that Node takes.
      const { seconds, failure } = await measure(argv, {});
      if (failure) throw new Error(`${name} failed with ${failure}`);
      samples.push({ name, milliseconds: seconds * 1000 });
    }
  }
  const typical = (name) =>
    median(samples.filter((sample) => sample.name === name).map((sample) => sample.milliseconds));
  const rows = Object.keys(commands).map((name) => ({
    Command: `\`${name}\``,
    Milliseconds: typical(name).toFixed(0),
    "More than Node": (typical(name) - typical("node -e 0")).toFixed(0),
  }));
  return [{ title: "Start-up", rows }];
}
