import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describeMachine } from '../core/run/describe.ts';
import { suggest } from '../core/base/errors.ts';
import { probeMachine } from '../engine/os/machine.ts';
import { defaultScratchRoot } from '../engine/os/scratch.ts';
import { endThreads } from '../engine/sampling/threads.ts';
import { bringPrerequisites } from '../scripts/prerequisites.ts';
import { NETWORK_PROGRAMS } from '../scripts/test.ts';
import { runTool } from '../scripts/tools.ts';
import { appAgainstCommandLine } from './app.ts';
import { auto, autoPresets, autoSelf } from './auto.ts';
import { clientShare } from './client-share.ts';
import { concurrency } from './concurrency.ts';
import { derive } from './derive.ts';
import { cycles, longRun } from './endurance.ts';
import { fidelity } from './fidelity/index.ts';
import { firstAnswer } from './first-answer.ts';
import { largeHistory, longTable } from './history.ts';
import { http } from './http.ts';
import { large } from './large.ts';
import { log } from './log.ts';
import { memory } from './memory.ts';
import { pipeline } from './pipeline.ts';
import { ports } from './ports.ts';
import { record } from './record.ts';
import { postgres } from './postgres.ts';
import { turns } from './turns.ts';
import { sqlite } from './sqlite.ts';
import { sustain } from './sustain.ts';
import { wallTime } from './wall-time.ts';
import { idleTuning, tuning } from './tune.ts';
import { dump } from './dump.ts';
import { why } from './why.ts';

/** Playwright's runner, for its fixtures. Each of these asserts a speed, so it has the machine to itself. */
function accuracy(): void {
  if (!runTool('playwright', ['test', '--config', 'bench/accuracy'])) process.exitCode = 1;
}

function agents(): void {
  bringPrerequisites(NETWORK_PROGRAMS);
  if (!runTool('playwright', ['test', '--config', 'bench/agents'])) process.exitCode = 1;
}

const USUAL = {
  accuracy,
  sqlite,
  concurrency,
  pipeline,
  derive,
  ports,
  log,
  postgres,
  turns,
  dump,
  http,
  agents,
  why,
  'client-share': clientShare,
  app: appAgainstCommandLine,
  history: largeHistory,
  table: longTable,
  'wall-time': wallTime,
  auto,
  'first-answer': firstAnswer,
};
/** These take longer, so they run only by name. */
const ALL = {
  ...USUAL,
  'auto-self': autoSelf,
  'auto-presets': autoPresets,
  tune: tuning,
  'idle-tune': idleTuning,
  large,
  fidelity,
  record,
  memory,
  cycles,
  'long-run': longRun,
  sustain,
};

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(ALL, name));
if (unknown !== undefined) {
  console.error(`Unknown benchmark "${unknown}". ${suggest(unknown, Object.keys(ALL))}`);
  process.exit(2);
}
const names = (asked.length > 0 ? asked : Object.keys(USUAL)) as (keyof typeof ALL)[];
console.log(
  `${describeMachine(await probeMachine(defaultScratchRoot()))}\nMedian, its 95 % interval (lowest–highest), and the target.\n`,
);
for (const name of names) {
  const home = (process.env.KILOHERTZ_HOME = mkdtempSync(join(defaultScratchRoot(), 'kilohertz-bench-')));
  try {
    await ALL[name]();
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
await endThreads();
