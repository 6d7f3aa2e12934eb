// Pins the whole output of every command that measures nothing, from runs and a history that version 0.1.0 stored.
// After an intended change, run `UPDATE_GOLDEN=1 npm test -- golden`, and read the diff of e2e/golden/.
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from './support/app.ts';
import { ROOT } from './support/sandbox.ts';
import { WarmCommandLine } from './support/warm.ts';

const FIXTURES = join(ROOT, 'e2e/fixtures/0.1.0');
const RUNS = 'sweep variants http queue rate capacity interrupted before after interleaved'.split(' ');
const COMMANDS =
  'run capacity tune rehearse resume show export why compare trend list import annotate delete restore presets workloads record derive try serve pgbench doctor seeds';

const stored = (name) => readFileSync(join(FIXTURES, `${name}.json`), 'utf8');
const idOf = (name) => JSON.parse(stored(name)).id;
const each = (words, commandsFor) => words.split(' ').flatMap(commandsFor);
const describeRun = (run) => [
  `show ${run}.json`,
  ...each('markdown csv samples queries', (format) => `export ${run}.json --format ${format}`),
];
const charts = (runs, kinds) => each(kinds, (kind) => `export ${runs} --format svg --chart ${kind}`);
const comparison = (runs, formats) => each(formats, (format) => `compare ${runs} --format ${format}`);

/** Each golden file is the transcript of its commands. They all run in order, on one copy of the history. */
const TRANSCRIPTS = {
  help: ['--help', ...each(COMMANDS, (command) => `${command} --help`)],
  presets: ['presets', 'presets --format json'],
  plans: [
    ...each('tour lock durability gateway capacity', (preset) => `run ${preset} --save-plan -`),
    'run --workload write-post --db sqlite --db postgres --durability full --clients 1..8 --save-plan plan.json',
    'run plan.json --vary batch=1,10 --effort quick --seed 7 --save-plan -',
    'run --workload read-post --http --access direct,pool:4 --rate 500 --arrivals poisson --save-plan -',
    'capacity --workload record-usage --access write-behind --queue-batch 50 --p99 20ms --price 40 --save-plan -',
  ],
  history: [
    'list',
    'list --format json',
    'list record-usage',
    'list nothing-like-this',
    `annotate ${idOf('rate')} --name Renamed --notes Noted`,
    `delete ${idOf('http')}`,
    'list',
    `restore ${idOf('http')}`,
    'import sweep.json',
    'list',
  ],
  refusals: [
    'show r0000000',
    'show missing.json',
    'show sweep.json --format xml',
    'export sweep.json',
    'export sweep.json --format svg --chart queue',
    'export sweep.json --format svg --chart percentiles --at 3',
    'compare rate.json',
    'compare before.json after.json --fail-on-regression=-1',
    'run --workload write-psot',
    'run --workload write-post --clients 0',
    'shwo last',
  ],
  ...Object.fromEntries(RUNS.map((run) => [`run-${run}`, describeRun(run)])),
  'charts-sweep': charts('sweep.json', 'throughput latency timeline cpu load percentiles'),
  'charts-others': [
    ...charts('capacity.json', 'search throughput'),
    ...charts('queue.json', 'queue'),
    ...charts('http.json', 'cpu'),
    ...charts('rate.json', 'latency'),
    ...charts('interrupted.json', 'throughput'),
  ],
  'charts-options': [
    'export variants.json --format svg --bars --theme dark',
    'export sweep.json --format svg --chart latency --statistic p50 --scale linear',
    'export sweep.json --format svg --chart percentiles --at 1 --scale log',
  ],
  'charts-comparison': charts('before.json after.json', 'overlay side-by-side ratio'),
  files: [
    'export sweep.json --out chart.png',
    'compare before.json after.json --chart ratio --out ratio.png',
    'export rate.json --out points.csv',
    'show rate.json --out report.md',
    'show variants.json --full --out report.txt',
  ],
  'html-sweep': ['export sweep.json --format html'],
  'html-capacity': ['export capacity.json --format html --theme dark'],
  'html-comparison': ['compare before.json after.json --format html'],
  'compare-runs': [
    ...comparison('before.json after.json', 'table csv json ndjson markdown plan'),
    'compare before.json after.json --full',
    'export before.json after.json --format changes',
    'export before.json after.json --format csv',
    'compare before.json after.json sweep.json',
    'compare rate.json capacity.json',
    'compare sweep.json http.json',
  ],
  'compare-series': each('sweep variants queue interleaved', (run) => comparison(`${run}.json`, 'table csv')),
  gate: [
    'before.json after.json --fail-on-regression 5',
    'before.json after.json --fail-on-regression 99%',
    'after.json before.json --fail-on-regression 5',
    'interleaved.json --fail-on-regression 5',
    'before.json sweep.json --fail-on-regression 5',
    'before.json interrupted.json --fail-on-regression 5',
    'before.json queue.json --fail-on-regression 5',
  ].map((words) => `compare ${words} --out verdict.txt`),
};

async function runAll(box, commands) {
  cpSync(FIXTURES, box.path(), { recursive: true });
  mkdirSync(box.env.KILOHERTZ_HOME);
  renameSync(box.path('history.db'), join(box.env.KILOHERTZ_HOME, 'history.db'));
  const warm = new WarmCommandLine({ TZ: 'UTC', NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE });
  const results = [];
  for (const words of commands.map((command) => command.split(' '))) {
    const ending = await warm.run(words, box.path(), box.env);
    const out = (words.includes('--out') || words.includes('--save-plan')) && words.at(-1);
    results.push({
      ...ending,
      file: out && out !== '-' && ending.code === 0 ? readFileSync(box.path(out)) : undefined,
    });
  }
  warm.end();
  return results;
}

/** A PNG's bytes depend on the rasteriser's build, so it is pinned by its size. Markup gets a line for each tag. */
function readable(bytes) {
  if (bytes.toString('latin1', 0, 8) === '\x89PNG\r\n\x1a\n')
    return `A PNG of ${bytes.readUInt32BE(16)} × ${bytes.readUInt32BE(20)}\n`;
  return bytes.toString().replaceAll('><', '>\n<').replaceAll('\r', '␍').replaceAll('\ufeff', '<BOM>');
}

function transcript(command, { code, ...outputs }) {
  const parts = Object.entries(outputs).filter(([, bytes]) => bytes?.length > 0);
  return `$ kilohertz ${command}\n${parts.map(([name, bytes]) => `[${name}]\n${readable(bytes)}`).join('')}[exit ${code}]\n`;
}

test('every output is as pinned', async ({ box }) => {
  const results = await runAll(box, Object.values(TRANSCRIPTS).flat());
  for (const [name, commands] of Object.entries(TRANSCRIPTS)) {
    const text = commands.map((command) => transcript(command, results.shift())).join('\n');
    expect.soft(text.replaceAll(box.path(), '.')).toMatchSnapshot(`${name}.txt`);
  }
});

test('every stored run comes out whole, from its file and from the history', async ({ box }) => {
  const results = await runAll(
    box,
    RUNS.flatMap((run) => [`export ${run}.json --format json`, `export ${idOf(run)} --format json`]),
  );
  expect(results.map(({ stdout }) => JSON.parse(stdout))).toMatchObject(
    RUNS.flatMap((run) => [JSON.parse(stored(run)), JSON.parse(stored(run))]),
  );
});

test('the help of every command is pinned, and has examples', async ({ box }) => {
  const [overview, ...helps] = (await runAll(box, TRANSCRIPTS.help)).map(({ stdout }) => String(stdout));
  const listed = [...overview.split('Commands:')[1].matchAll(/^ {2}(?!help|kilohertz)(\w+)/gm)].map(([, name]) => name);
  expect(helps.map((help) => /Examples:\n {2}kilohertz (\w+)/.exec(help)?.[1])).toEqual(listed);
});

test('no golden file is left over', () => {
  const pinned = [...Object.keys(TRANSCRIPTS), 'to-postgres', 'to-sqlite'].map((name) => `${name}.txt`);
  expect(readdirSync(join(ROOT, 'e2e/golden')).sort()).toEqual(pinned.sort());
});
