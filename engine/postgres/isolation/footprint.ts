import { own, unique } from '../../../core/base/collections.ts';
import type { Workload } from '../../../core/plan/workload.ts';
import { visitSchemas } from '../../../core/script/schemas.ts';
import { scriptSources, sqlFor } from '../../../core/script/sources.ts';
import type { Extension, Survey } from './survey.ts';

/** Which of the user's schemas and extensions a workload's SQL has to do with. */
export interface Footprint {
  /** Those of the user's that it names on purpose: it needs them, and does not make them itself. */
  named: string[];
  /** Every other schema that it names, which must be Kilohertz's own. `public` is the first. */
  owned: string[];
  /** Those of `owned` that it fills without creating them, as a dump of single tables does. */
  assumed: string[];
  /** Those installed in the user's database that it uses, and whether it installs each itself. */
  extensions: (Extension & { isCreated: boolean })[];
}

export function footprintOf(workload: Workload, variables: Record<string, string>, survey: Survey): Footprint {
  const setup = sqlFor(workload.setup, 'postgres');
  const others = [
    ...scriptSources(workload, 'postgres').map(({ text }) => text),
    sqlFor(workload.check ?? '', 'postgres'),
    ...Object.values(variables),
  ];
  const [needed, mentioned, declared, redefined] = [
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
    new Set<string>(),
  ];
  for (const [position, text] of [setup, ...others].entries()) {
    visitSchemas(text, {
      schema(name, use, member) {
        const existing = own(survey.schemas, name);
        if (use === 'declares') declared.add(name);
        if (!existing) return undefined;
        mentioned.add(name);
        if (use === 'defines' && existing.includes(member!)) redefined.add(name);
        if (use === 'needs' || use === 'defines' || (use === 'searches' && position > 0)) needed.add(name);
        return undefined;
      },
    });
  }
  // A schema whose name is made as the set-up runs could be any of them. Doubt goes against touching the user's.
  const makesUnnamed = /['$]\s*create\s+schema\b/i.test(setup);
  const named = [...needed].filter(
    (name) => name !== 'public' && !declared.has(name) && !redefined.has(name) && !makesUnnamed,
  );

  const sql = [setup, ...others]
    .join('\n')
    .replace(/'[^'\n]*'|--.*/g, '')
    .toLowerCase();
  const words = new Set(sql.replace(/"|\s+(?=\()/g, '').match(/\w+\(?/g));
  const created = [...sql.matchAll(/create\s+extension\s+(?:if\s+not\s+exists\s+)?"?([\w-]+)/g)].map(
    (match) => match[1],
  );
  return {
    named,
    owned: unique(['public', ...declared, ...mentioned]).filter((name) => !named.includes(name)),
    assumed: [...redefined].filter((name) => name !== 'public' && !declared.has(name)),
    extensions: survey.extensions
      .map((extension) => ({ ...extension, isCreated: created.includes(extension.name) }))
      .filter(
        ({ isCreated, members }) => isCreated || members.some((name) => words.has(name) || words.has(`${name}(`)),
      ),
  };
}
