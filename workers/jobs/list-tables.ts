import { query } from '../drivers/query.ts';
import type { TableKeys } from '../messages.ts';
import { withConnection, type OneOffJob } from './job.ts';

export const listTables = (job: OneOffJob): Promise<TableKeys[]> =>
  withConnection(job, {}, async ({ driver, connection }) =>
    (await query(connection, driver.tablesSql(job.spec))).map(([json]) => JSON.parse(json!) as TableKeys),
  );
