import { query } from '../drivers/query.ts';
import { withConnection, type OneOffJob } from './job.ts';

const MOST_COUNTED = 2_000_000;

/** Of the spec's table, up to a number that is counted in a moment. NaN if it cannot be read. */
export const countRows = (job: OneOffJob): Promise<number> =>
  withConnection(job, {}, ({ connection }) =>
    query(connection, `SELECT count(*) FROM (SELECT 1 FROM ${job.spec.table} LIMIT ${MOST_COUNTED}) counted`).then(
      (rows) => Number(rows[0]![0]),
      () => NaN,
    ),
  );
