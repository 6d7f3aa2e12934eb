import type { SchemaVisitor } from './schemas.ts';

/** How scratch schemas stand in for those that SQL names. It is plain data, so that a thread can rename a dump too. */
export interface StandIns {
  /** Each of `owned` becomes this and its index. `public` is the first. */
  prefix: string;
  owned: string[];
  searchPath: string;
  /** The user's own names that an unqualified one could find. */
  exposed: string[];
  /** Those that are used where they are, with their types and tables as `name`, and their functions as `name(`. */
  extensions: { schema: string; members: string[] }[];
}

/** How a refusal to change the user's tables ends. */
export const WAYS_TO_WRITE =
  'For a copy that may be changed, use "kilohertz derive". To let scripts write to your own tables, add --in-place, which runs no set-up and no variant.';

export const standInFor = ({ prefix, owned }: Pick<StandIns, 'prefix' | 'owned'>, schema: string): string =>
  prefix + owned.indexOf(schema);

export const renamingTo = (standIns: StandIns): SchemaVisitor => ({
  schema(schema, use, member = '') {
    if (schema === 'public' && use === 'searches') return standIns.searchPath;
    const isBorrowed = standIns.extensions.some(
      (each) =>
        each.schema === schema &&
        (each.members.includes(member) || each.members.includes(`${member}(`) || /^\W/.test(member)),
    );
    return standIns.owned.includes(schema) && !isBorrowed ? standInFor(standIns, schema) : undefined;
  },
  optional: (object) => (standIns.exposed.includes(object) ? standInFor(standIns, 'public') : undefined),
});
