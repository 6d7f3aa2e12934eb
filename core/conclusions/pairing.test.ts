import { expect, test } from 'vitest';
import { repeatsOf, runOf } from '../../e2e/support/made-up.ts';
import { comparisonOf, exportText } from '../export/index.ts';

const vary = (...lists) => ({
  vary: lists.map((list) => ({ name: list.split('=')[0], values: list.split('=')[1].split(',') })),
});

function measured(id, plan, { clients = [1], ops = 1000, repeats = 5, ...fields } = {}) {
  const samples = runOf({ plan }).series.flatMap(({ id: series }) =>
    clients.flatMap((each) => repeatsOf(repeats, { series, clients: each, ops })),
  );
  return runOf({ id, name: id, plan, samples, ...fields });
}

/** Each series of the second plan, and the one of the first that it is set against. */
function paired(before, after, pairings = {}) {
  const { pairs } = comparisonOf([measured('before', before), measured('after', after)], { baseline: 0, pairings });
  return pairs.map(({ series, baseline }) => [series.label, baseline?.label]);
}
const report = (...runs) => exportText(runs, 'markdown').replaceAll('\\', '');

test.each([
  ['variants', vary('batch=1,10,100'), vary('batch=100,1,10'), 3],
  ['two varied things', vary('batch=1,10', 'synchronous=OFF,FULL'), vary('batch=10,1', 'synchronous=FULL,OFF'), 4],
  ['databases', { databases: ['sqlite', 'postgres'] }, { databases: ['postgres', 'sqlite'] }, 2],
  ['accesses', { accesses: 'direct,rwlock,pool:2' }, { accesses: 'pool:2,direct,rwlock' }, 3],
  ['workloads', { workloads: ['read-post', 'write-post'] }, { workloads: ['write-post', 'read-post'] }, 2],
])('%s pair with their like, in whatever order they ran', (_, before, after, count) => {
  const pairs = paired(before, after);
  expect(pairs).toHaveLength(count);
  expect(pairs).toEqual(pairs.map(([label]) => [label, label]));
});

test('a variant that the baseline lacks takes nobody from its like', () => {
  expect(paired(vary('batch=10,100'), vary('batch=1,100,10'))).toEqual([
    ['SQLite · batch=1', undefined],
    ['SQLite · batch=100', 'SQLite · batch=100'],
    ['SQLite · batch=10', 'SQLite · batch=10'],
  ]);
});

const PG = { databases: ['postgres'] };
const idsPaired = (before, after, facts = undefined) =>
  comparisonOf([measured('a', before, { facts }), measured('b', after, { facts })]).pairs.map(
    ({ baseline }) => baseline?.id,
  );

test.each([
  ['synchronous=OFF,FULL', 'synchronous=full,off'],
  ['synchronous=OFF,FULL', "SYNCHRONOUS=2,'off'"],
  ['foreign_keys=on,off', 'foreign_keys=0,yes'],
  ['cache_size=1000,2000', 'cache_size=2_000,01000'],
  ['latency=1ms,5ms', 'latency=5 ms,0.001s', PG],
  ['synchronous_commit=on,off', 'synchronous_commit=false,ON', PG],
  ['batch=10,1000', 'batch=1k,10'],
  ['prepare=on,off', 'prepare=OFF,On'],
  ['cores=1,all', 'cores=4,1'],
  ['scale=1,1000', 'scale=01000,01', { workloads: ['tpcb-like'] }],
])('%s and %s are the same two, reversed', (before, after, plan = {}) => {
  expect(idsPaired({ ...plan, ...vary(before) }, { ...plan, ...vary(after) })).toEqual([1, 0]);
});

test("a server's own spelling of a setting settles it", () => {
  const inForce = { '1024MB': '1GB', 4096: '4MB' };
  const facts = ({ settings }) => ({ settings: { work_mem: inForce[settings.work_mem] ?? settings.work_mem } });
  expect(idsPaired({ ...PG, ...vary('work_mem=4MB,1GB') }, { ...PG, ...vary('work_mem=1024MB,4096') }, facts)).toEqual([
    1, 0,
  ]);
});

test.each([
  ['varied names in another order', vary('batch=1,10', 'threads=1,2'), vary('threads=1,2', 'batch=1,10'), [0, 2, 1, 3]],
  ['a value that was set outright', vary('batch=1,10'), { batch: 10 }, [1]],
  ['a default', vary('synchronous=OFF,NORMAL'), {}, [1]],
  ['a pool given as an access', vary('pool=2,4'), { accesses: 'pool:4,pool:2' }, [1, 0]],
  ['left-over variants', vary('batch=1,10'), vary('batch=100,1'), [undefined, 0]],
  ['left-over accesses', { accesses: 'direct,rwlock' }, { accesses: 'pool:2,direct' }, [undefined, 0]],
  ['left-over databases', { databases: ['sqlite', 'postgres'] }, { accesses: 'rwlock,direct' }, [undefined, 0]],
  ['different varied names', vary('batch=1,10'), vary('threads=1,2'), [undefined, undefined]],
  ['a change to every series', vary('batch=1,10'), { ...PG, ...vary('batch=10,1') }, [1, 0]],
  [
    'interleaved experiments',
    { label: 'x', alongside: [{ label: 'y', workloads: ['write-post'], driver: 'stock' }] },
    { label: 'p', driver: 'stock', alongside: [{ label: 'q', workloads: ['write-post'] }] },
    [1, 0],
  ],
])('no pair crosses: %s', (_, before, after, ids) => {
  expect(idsPaired(before, after)).toEqual(ids);
});

test('the order of the series is no difference between two runs', () => {
  const before = { workloads: ['read-post', 'write-post'], accesses: 'direct,rwlock' };
  const after = { workloads: ['write-post', 'read-post'], accesses: 'rwlock,direct' };
  expect(report(measured('a', before), measured('b', after))).toContain('Nothing that Kilohertz records');
});

test('a row names both its series, and their workloads where those differ', () => {
  const runs = [measured('a', {}), measured('b', { workloads: ['read-post'], accesses: 'rwlock' })];
  expect(report(...runs)).toContain('| read-post · SQLite · rwlock | write-post · SQLite | 1 |');
  expect(exportText(runs, 'changes')).toMatch(/,SQLite,SQLite \/ rwlock,.*,write-post,read-post,0,0\n/);
});

test('the database counts for more than the access', () => {
  expect(paired({ databases: ['postgres', 'sqlite'] }, { accesses: 'rwlock' })).toEqual([
    ['SQLite · rwlock', 'SQLite'],
  ]);
});

test('different workloads pair only when each run has one series', () => {
  expect(paired({}, { workloads: ['read-post'] })).toEqual([['SQLite', 'SQLite']]);
  expect(paired({ accesses: 'direct,rwlock' }, { workloads: ['read-post'] })).toEqual([['SQLite', undefined]]);
});

test("the user's own pairs win, and may be none", () => {
  expect(paired(vary('batch=1,10'), vary('batch=1,10'), { '1:0': 1, '1:1': null })).toEqual([
    ['SQLite · batch=1', 'SQLite · batch=10'],
    ['SQLite · batch=10', undefined],
  ]);
});

test('within one run, every series is set against the first', () => {
  const { pairs } = comparisonOf([measured('only', vary('batch=1,10,100'))]);
  expect(pairs.map(({ series, baseline }) => [series.id, baseline.id])).toEqual([
    [1, 0],
    [2, 0],
  ]);
});

test('a point on one side only is listed, and not judged', () => {
  const text = report(
    measured('before', {}, { clients: [1, 2] }),
    measured('after', {}, { clients: [2, 4], ops: 500 }),
  );
  expect(text).toContain('before is 2.0× as fast as after.');
  expect(text).toMatch(/only in the baseline[^]*−49\.9 %[^]*not in the baseline/);
});

test('a verdict needs more repeats as the points grow', () => {
  const verdict = (clients) =>
    report(measured('before', {}, { clients, repeats: 4 }), measured('after', {}, { clients, repeats: 4, ops: 2000 }));
  expect(verdict([1])).toContain('after is 2.0× as fast as before.');
  expect(verdict([1, 2])).toContain('A verdict needs 5 repeats on each side.');
});

test('what else could explain a change is said, and only then', () => {
  const before = measured('before', {});
  const alike = report(before, measured('after', {}));
  expect(alike).toContain('taken at different times');
  for (const [after, caution] of [
    [measured('after', {}, { machine: { ...before.machine, cores: 8 } }), 'on different machines'],
    [measured('after', { rate: 100 }), 'had different loads'],
    [
      measured('after', {}, { facts: () => ({ durability: 'full' }) }),
      'The side that flushes less can lose more in a crash',
    ],
    [measured('after', {}, { ops: 0 }), 'after has findings that cast doubt'],
  ]) {
    expect(report(before, after)).toContain(caution);
    expect(alike).not.toContain(caution);
  }
});
