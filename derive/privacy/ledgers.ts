// A framework's ledger of migrations is kept as it is: an application that finds another one refuses to start, or
// migrates again. Only what names a migration is kept, and not who ran it or what it printed.
import type { Column, Table } from '../catalog.ts';

const LEDGER =
  /^(_{0,2}((schema|django|prisma|knex|drizzle|sqlx|diesel_schema|mikro_orm|gorp|seaql|directus|adonis)_|pg)?migrations(_lock)?|ar_internal_metadata|alembic_version|flyway_schema_history|databasechangelog(lock)?|sequelizemeta|goose_db_version|kysely_migration(_lock)?|__efmigrationshistory|schema_version)$/i;
const NAMES_A_MIGRATION = /^(version(_num|_id)?|migration(_name|id)?|name|hash|filename|key|is_locked|locked)$/i;
const OF_A_LEDGER =
  /^(id|app|batch|index|dirty|value|timestamp|tstamp|checksum|md5sum|description|type|script|success|productversion|is_applied|applied(_steps_count)?|run_on|(migration|execution)_time|installed_(on|rank)|(created|updated|inserted|started|finished|applied|executed|rolled_back)_at|(date|order)executed|exectype)$/i;
const NOT_KEPT =
  /^(installed_by|author|logs|statements|lockedby|lockgranted|comments|tag|liquibase|contexts|labels|deployment_id)$/i;

/** None if it is no ledger. A table that is merely named like one has other columns. */
export function ledgerColumnsOf({ name, columns }: Table): Column[] {
  const kept = columns.filter((column) => NAMES_A_MIGRATION.test(column.name) || OF_A_LEDGER.test(column.name));
  const isLedger =
    LEDGER.test(name) &&
    kept.some((column) => NAMES_A_MIGRATION.test(column.name) || /_/.test(name)) &&
    columns.every((column) => kept.includes(column) || NOT_KEPT.test(column.name));
  return isLedger ? kept : [];
}
