// Times our plans beside PlayCanvas and luma.gl, on Dawn's first adapter, and checks every result.
//
//   npm install --prefix scripts/rivals
//   node scripts/rivals/webgpu.mjs [--power 20] [--rounds 5] [--command spirv-group] [--flags='--tune cpu'] [JOB...]
//
// `--flags` go to `spirv-group plan`. VK_ICD_FILENAMES chooses the driver.

import { parseArgs } from "node:util";
import { ours, requestAdapter } from "./contenders.mjs";
import { JOBS } from "./jobs.mjs";

/** One run's milliseconds: on the clock, and of this process's CPU time, which includes a CPU driver's. */
async function timeOnce(contender) {
  contender.reset();
  await contender.device.queue.onSubmittedWorkDone();
  const cpuStart = process.cpuUsage();
  const start = performance.now();
  contender.submit();
  await contender.device.queue.onSubmittedWorkDone();
  const { user, system } = process.cpuUsage(cpuStart);
  return { clock: performance.now() - start, cpu: (user + system) / 1000 };
}

async function check(contender, expected) {
  for (const [name, words] of Object.entries(expected)) {
    const found = await contender.read(name);
    const wrong = words.findIndex((word, index) => found[index] !== word);
    if (wrong >= 0) throw new Error(`${contender.name} is wrong at word ${wrong} of \`${name}\``);
  }
}

/** The contenders take turns, so that any drift in the machine's speed affects all alike. */
async function race(name, options) {
  const count = 2 ** Number(options.power);
  const job = { ...JOBS[name](count), count };
  const contenders = [await ours(job, options.command, options.flags.split(" ").filter(Boolean))];
  for (const make of job.rivals) contenders.push(await make(job));
  for (const contender of contenders) {
    // The first run also compiles the shaders, so it is not timed.
    await timeOnce(contender);
    await check(contender, job.expected);
  }
  const best = contenders.map(() => ({ clock: Infinity, cpu: Infinity }));
  for (let round = 0; round < Number(options.rounds); round++) {
    for (const [index, contender] of contenders.entries()) {
      const { clock, cpu } = await timeOnce(contender);
      best[index] = { clock: Math.min(best[index].clock, clock), cpu: Math.min(best[index].cpu, cpu) };
    }
  }
  for (const [index, { clock, cpu }] of best.entries()) {
    const cells = [clock.toFixed(1), (clock / best[0].clock).toFixed(2), cpu.toFixed(1), (cpu / best[0].cpu).toFixed(2)];
    console.log(`| ${name} | ${contenders[index].name} | ${cells.join(" | ")} |`);
  }
}

const { values: options, positionals: names } = parseArgs({
  allowPositionals: true,
  options: {
    power: { type: "string", default: "20" },
    rounds: { type: "string", default: "5" },
    command: { type: "string", default: "spirv-group" },
    flags: { type: "string", default: "" },
  },
});
const unknown = names.find((name) => !Object.hasOwn(JOBS, name));
if (unknown) throw new Error(`no job is \`${unknown}\`; there is: ${Object.keys(JOBS).join(", ")}`);
console.log(`2^${options.power} elements on ${(await requestAdapter()).info.device}\n`);
console.log("| Job | Contender | ms | Over ours | CPU ms | Over ours |\n|---|---|---|---|---|---|");
for (const name of names.length ? names : Object.keys(JOBS)) {
  await race(name, options).catch((error) => {
    console.error(`${name}: ${error.message}`);
    process.exitCode = 1;
  });
}
// Dawn would keep the process alive.
process.exit();
