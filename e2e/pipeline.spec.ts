import { expect, test } from './support/app.ts';
import { counted } from './support/sandbox.ts';

test.use({ isWarm: true });

const TABLE = 'CREATE TABLE t (id bigint PRIMARY KEY, part int CHECK (part > 0))';
const insert = (part) => `\\set id sequence()\nINSERT INTO t VALUES (:id, ${part});`;
const pipeline = (...lines) => ['\\startpipeline', ...lines, '\\endpipeline'].join('\n');

test('a pipeline is one transaction between syncs, on both databases, and its writes are counted @versions', async ({
  box,
}) => {
  const scripts = {
    whole: pipeline(insert(1), '\\if :id > 0', "SELECT ':id', part FROM t WHERE id = :id;", '\\endif', insert(2)),
    undone: pipeline(insert(1), insert(-1), insert(2)),
    synced: pipeline(insert(1), '\\syncpipeline', insert(2), insert(-1)),
    rolledBack: pipeline('BEGIN;', insert(1), 'ROLLBACK;'),
    aborted: pipeline('BEGIN;', insert(1), insert(-1), '\\syncpipeline', 'COMMIT;'),
    inside: `BEGIN;\n${pipeline(insert(1), insert(2))}\nCOMMIT;`,
  };
  // The check fails the run unless the rows are exactly those that Kilohertz believes were committed.
  const check = 'SELECT count(*) FROM t WHERE part = 1';
  const workloads = Object.entries(scripts).map(([name, sql]) => ({
    name,
    setup: TABLE,
    check,
    scripts: [
      { name, sql },
      { name: 'read', sql: pipeline('SELECT 1;', 'SELECT count(*) FROM t;') },
    ],
  }));
  const plan = box.write('plan.json', JSON.stringify({ workloads, databases: ['sqlite', 'postgres'], seed: 1 }));
  const { series, samples } = await box.run([plan, '--clients', '1', ...counted(40)]);
  expect(samples).toHaveLength(12);
  for (const sample of samples) {
    const { workloadName, database } = series[sample.series];
    const [own, read] = sample.scripts;
    const fails = ['undone', 'synced', 'aborted'].includes(workloadName);
    const tried = 40 - read.count;
    expect(tried).toBeGreaterThan(5);
    expect({ workloadName, ok: own.count, errors: sample.errors, rows: sample.checkedWrites }).toEqual({
      workloadName,
      ok: fails ? 0 : tried,
      errors: fails ? { [database === 'sqlite' ? 'SQLITE_CONSTRAINT_CHECK' : '23514']: tried } : {},
      rows: ['whole', 'synced', 'inside'].includes(workloadName) ? tried : 0,
    });
  }
});

test('a queue commits every write with and without its pipeline, prepared or not, and says which', async ({ box }) => {
  const words = ['--workload', 'insert-user', '--db', 'postgres', '--access', 'write-behind', '--clients', '2'];
  const varied = ['--vary', 'pipeline=on,off', '--vary', 'prepare=on,off', '--latency', '0.1ms'];
  const { series, samples } = await box.run([...words, ...varied, '--queue-batch', '200', ...counted(450)]);
  expect(series.map(({ queue }) => queue.pipeline)).toEqual(['on', 'on', 'off', 'off']);
  expect(samples).toMatchObject(Array(4).fill({ ops: 450, checkedWrites: 450 }));
  const refused = await box.cli(['run', ...words, '--queue-pipeline', 'on', '--driver', 'stock']);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringMatching(/needs the tuned driver/) });
});
