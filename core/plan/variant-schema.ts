import { z } from 'zod';
import { strictKeys } from '../base/validate.ts';
import { sqlSchema } from './workload.ts';

export const BASELINE = 'baseline';

const name = z
  .string()
  .trim()
  .min(1, 'Give the change a name, such as with-index.')
  .max(60)
  .refine((text) => text !== BASELINE, `"${BASELINE}" is the series with no change. Choose another name.`);
const hasSql = (sql: z.output<typeof sqlSchema>): boolean =>
  (typeof sql === 'string' ? [sql] : Object.values(sql)).some((text) => text?.trim());

export const variantsSchema = z
  .array(
    strictKeys({ name, sql: sqlSchema.refine(hasSql, 'The change is empty. Write its SQL, such as CREATE INDEX.') }),
  )
  .max(16)
  .refine((all) => new Set(all.map((each) => each.name)).size === all.length, 'Two changes have one name. Rename one.')
  .describe('One more series for each, with its SQL applied after the set-up');

export type SchemaVariant = z.output<typeof variantsSchema>[number];
