// Each preset's headline answers its title, in a made-up world whose answers are known.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repeatsOf, runOf } from '../../e2e/support/made-up.ts';
import { ROOT } from '../../e2e/support/sandbox.ts';
import { answerOf } from './index.ts';

const FACTORS = {
  'durability=none': 1,
  // Noise that lets the side that flushes win a little must not take the headline.
  'durability=relaxed': 1.1,
  'durability=full': 0.04,
  'latency=1ms': 0.5,
  'latency=5ms': 0.1,
  'batch=10': 8,
  'batch=100': 40,
  'batch=1000': 50,
  'pool=2': 1.5,
  'pool=4': 2,
  'pool=8': 3,
  'pool=16': 2.5,
  'pool=32': 1.2,
  'profile=tuned': 1.3,
  'concurrency=tasks': 2,
  'concurrency=processes': 0.8,
};
const ACCESSES = { rwlock: 1.5, 'single-writer': 1.2, 'pool:4': 2, 'write-behind': 4 };

function opsOf({ database, access, varied }, clients) {
  const ofCurve = database === 'sqlite' ? (clients > 4 ? 5000 : 10_000) : 500 * Math.min(clients, 4);
  const ofAccess = varied.some(({ name }) => name === 'pool') ? 1 : (ACCESSES[access] ?? 1);
  return varied.reduce((ops, { name, value }) => ops * (FACTORS[`${name}=${value}`] ?? 1), 100 * ofCurve * ofAccess);
}

function headlineOf(preset, repeats) {
  const plan = { ...preset, effort: 'standard', repeats };
  const facts = ({ varied }) => ({ durability: varied.find(({ name }) => name === 'durability')?.value ?? 'relaxed' });
  const { series, plan: parsed } = runOf({ plan, samples: [] });
  const levels = parsed.capacity ? [8] : parsed.clients;
  const samples = series.flatMap((each) =>
    levels.map((clients) => {
      const ops = Math.round(opsOf(each, clients));
      const rate = parsed.capacity ? ops : undefined;
      return repeatsOf(repeats, { series: each.id, clients, ops, rate, ms: (1000 * clients) / ops });
    }),
  );
  const capacities = parsed.capacity
    ? series.map((each) => ({ series: each.id, clients: 8, rate: opsOf(each, 8) }))
    : [];
  return answerOf(runOf({ plan, samples, facts, capacities })).headline;
}

const HEADLINES = {
  'Where do I start?': /^SQLite is up to 20× as fast as PostgreSQL for read-post, and up to 20× for write-post$/,
  'What does a call itself cost?': /^A call takes 0.001 ms on SQLite, and 0.02 ms on PostgreSQL$/,
  'Does a lock help SQLite?': /^rwlock is up to 1.5\d?× as fast as direct for read-post, and .* for write-post$/,
  'Which access suits a mix of reads and writes?': /^rwlock is 1.5\d?× as fast as direct/,
  'SQLite or PostgreSQL?': /^SQLite is .*20× as fast as PostgreSQL/,
  'How many inserts a second?':
    /^SQLite does up to 1,000,0\d\d a second, and PostgreSQL does up to 200,0\d\d a second$/,
  'How many writers are too many?':
    /^SQLite gains nothing past 1 client and is down to 50 % at 8, and PostgreSQL gains nothing past 4 clients$/,
  'What does batching buy?': /^batch=1000 is 50× as fast as batch=1 /,
  'What does durability cost?': /^durability=none is 25× as fast as durability=full /,
  'One connection or a pool?': /^pool:4 is 2.0× as fast as pool:1 /,
  'What is the best pool size?': /^pool=8 measured fastest on SQLite, and pool=8 measured fastest on PostgreSQL$/,
  'Can it carry an API gateway?': /SQLite · write-behind does up to 2,000,0\d\d a second, and .*PostgreSQL/,
  'Does tuning matter?': /^profile=tuned is up to 1.30× as fast as profile=default on SQLite, and .* on PostgreSQL$/,
  'What does distance to PostgreSQL cost?': /^latency=0ms is 10× as fast as latency=5ms$/,
  'How much can it take with p99 under 20 ms?': /^SQLite takes 500,000 operations a second with p99 under 20 ms, and /,
  'Is the upgrade safe?': /^PostgreSQL 15 and PostgreSQL 18 are about the same/,
  'Threads, tasks or processes?': /^concurrency=tasks is 2.0× as fast as concurrency=threads /,
};

const presets = readdirSync(join(ROOT, 'presets')).map((name) =>
  JSON.parse(readFileSync(join(ROOT, 'presets', name), 'utf8')),
);

// A rehearsal's answer is about steps and stalls, which e2e/rehearsal.spec.ts has for real.
test.each(presets.filter(({ rehearsal }) => !rehearsal))('$name', (preset) => {
  expect(Object.keys(HEADLINES)).toContain(preset.name);
  expect(headlineOf(preset, 10)).toMatch(HEADLINES[preset.name]);
});

test.each([
  ['What does durability cost?', 'durability=full'],
  ['What does distance to PostgreSQL cost?', 'latency=5ms'],
])('%s is about %s before there is a verdict, too', (title, dearest) => {
  const preset = presets.find(({ name }) => name === title);
  expect(headlineOf(preset, 1)).toContain(dearest);
});
