import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { startSandbox } from "../../src/sandbox/index.ts";
import { operations } from "../../test/sets/model/operations.ts";
import { play } from "../../test/sets/model/world.ts";

const command = fileURLToPath(new URL("../../dist/bin/keelson.js", import.meta.url));
const playsAtOnce = 3;

/** Plays the tests' model, one seed after another, until enough runs have been killed. */
export async function run({ kills, seed: firstSeed }) {
  const sandbox = await startSandbox();
  const tally = { "killed runs": 0 };
  const failures = [];
  const started = performance.now();
  let next = firstSeed;
  const player = async () => {
    while (tally["killed runs"] < kills && failures.length < 5) {
      const seed = next++;
      const [drawn] = fc.sample(operations(60), { seed, numRuns: 1, unbiased: true });
      await play(drawn, { sandbox, command, tally }).catch((error) =>
        failures.push(`seed ${seed}: ${error.message}`),
      );
    }
  };
  await Promise.all(Array.from({ length: playsAtOnce }, player)).finally(() => sandbox.stop());
  if (failures.length > 0) throw new Error(failures.join("\n"));

  const minutes = ((performance.now() - started) / 60_000).toFixed(1);
  const row = { Seeds: `${firstSeed} to ${next - 1}`, ...tally, Minutes: minutes };
  return [{ title: "The model: every run kept every guarantee", rows: [row] }];
}
