import { expect, test } from 'vitest';
import { inOrder, upPartOf } from './migrations.ts';

const words = (text) => text.split(' ').filter(Boolean);

test.each([
  ['numbered', '1_a.sql 2_b.sql 10_c.sql', 'README.md', 'seed.sql 3_backfill.go'],
  ['dated', '20240101120000_a.sql 20240102_b.sql 20240103090000_c.sql', '', ''],
  ['unnumbered', 'a.sql b.sql', 'queries/c.sql', ''],
  ['Prisma', '0_init/migration.sql 20240101120000_a/migration.sql 20240101_b/migration.sql', 'migration_lock.toml', ''],
  ['Drizzle', '0000_a.sql 0001_b.sql', 'meta/0000_snapshot.json', ''],
  ['golang-migrate and sqlx', '9_a.up.sql 10_b.up.sql', '9_a.down.sql 10_b.down.sql embed.go', ''],
  ['Diesel', '2024-01-02-1200_a/up.sql 2024-01-10-0900_b/up.sql', '2024-01-02-1200_a/down.sql', ''],
  ['a name that ends in down', '1_a_up.sql 2_scale_down.sql 3_shutdown.sql', '1_a_down.sql', ''],
  [
    'Flyway',
    'V1__a.sql z/V1_1__b.sql V1.2__c.sql V1.10__d.sql a/V2__e.sql R__a.sql R__b.sql',
    'U2__e.sql',
    'V3__f.java',
  ],
  ['a Flyway baseline', 'B2__all.sql V3__c.sql', 'V1__a.sql V2__b.sql', ''],
])('%s: the migrations run in order, and what may matter besides is listed', (_, run, ignored, unread) => {
  const paths = words(`${run} ${ignored} ${unread}`).reverse();
  expect(inOrder(paths)).toEqual({ run: words(run), unread: words(unread) });
});

test.each([
  ['-- +goose Up\nA;\n-- +goose Down\nB;', '-- +goose Up\nA;\n\n'],
  ['-- +goose down\nB;\n-- +goose up\nA;', '\n\n-- +goose up\nA;'],
  ['-- +goose StatementBegin\nA\n-- +goose StatementEnd\nB;', '-- +goose StatementBegin\nA\n;\nB;'],
  ['-- migrate:up transaction:false\nA;\n-- migrate:down\nB;', '-- migrate:up transaction:false\nA;\n\n'],
  ['A;\n-- +migrate Down\nB;', 'A;\n\n'],
  ['A;\n---- create above / drop below ----\nB;', 'A;\n\n'],
  ['A--> statement-breakpoint\nB;', 'A;\nB;'],
  ['-- scale down\nA;', '-- scale down\nA;'],
])('the up part of %j keeps its lines', (text, up) => expect(upPartOf(text)).toBe(up));
