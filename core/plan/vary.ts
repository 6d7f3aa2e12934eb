import { BEGIN_MODES } from './begin.ts';
import { parseAccess } from './access.ts';
import { own } from '../base/collections.ts';
import type { Host } from '../databases/database.ts';
import { DATABASES, type Dialect } from '../databases/index.ts';
import { inField, oneOf } from '../base/errors.ts';
import { dimensions, queueSchema, type Experiment } from './plan.ts';
import type { Series } from '../run/run.ts';
import { validate } from '../base/validate.ts';
import { schemaChangesFor, VARIANT } from './variants.ts';

const DIMENSIONS: Record<string, (value: string, host: Host, base?: Experiment) => Partial<Experiment>> = {
  batch: (value) => ({ batch: validate(dimensions.batch, value) }),
  // The series' `varied` is all that it needs.
  begin: (value) => (oneOf('value of begin', value, BEGIN_MODES), {}),
  concurrency: (value) => ({ concurrency: validate(dimensions.concurrency, value) }),
  cores: (value, host) => ({ cores: value === 'all' ? host.cores : validate(dimensions.cores, value) }),
  driver: (value) => ({ driver: validate(dimensions.driver, value) }),
  durability: (value) => ({ durability: validate(dimensions.durability, value) }),
  latency: (value) => ({ latencyMs: validate(dimensions.latencyMs, value) }),
  pipeline: (value, _, base) => ({ queue: validate(queueSchema, { ...base?.queue, pipeline: value }) }),
  pool: (value) => ({ accesses: [parseAccess(`pool:${value}`)] }),
  prepare: (value) => ({ prepare: oneOf('value of prepare', value, ['on', 'off']) === 'on' }),
  profile: (value) => ({ profile: validate(dimensions.profile, value) }),
  threads: (value) => ({ threads: validate(dimensions.threads, value) }),
};
export const DIMENSION_NAMES = Object.keys(DIMENSIONS);
const SWITCH_WORDS: Record<string, string> = { true: 'on', yes: 'on', false: 'off', no: 'off' };

type Varied = Series['varied'];

interface Variant {
  experiment: Experiment;
  varied: Varied;
  /** SQL to apply after the set-up. */
  change?: string;
}

export interface Varying {
  dialect: Dialect;
  host: Host;
  /** The variables of this workload, and of any workload in the plan. */
  ownVariables: ReadonlySet<string>;
  allVariables: ReadonlySet<string>;
}

/** Undefined when `name` means nothing to this series, as a pragma to PostgreSQL. */
function change(base: Experiment, name: string, value: string, varying: Varying): Partial<Experiment> | undefined {
  if (varying.ownVariables.has(name)) return { variables: { ...base.variables, [name]: value } };
  if (varying.allVariables.has(name)) return undefined;
  const dimension = own(DIMENSIONS, name)?.(value, varying.host, base);
  const { isEmbedded, ownsSetting, normalValue } = DATABASES[varying.dialect];
  if (name === 'begin') return varying.dialect === 'sqlite' ? dimension : undefined;
  if (dimension) return ['latency', 'pipeline'].includes(name) && isEmbedded ? undefined : dimension;
  if (!ownsSetting(name)) return undefined;
  // Checked here, so that a mistake is shown beside the values that vary.
  normalValue(name.toLowerCase(), value);
  return { settings: { ...base.settings, [name]: value } };
}

/** A variable's value is the user's own text, and `cores=all` is the same variant on any machine. */
export function canonicalValue(name: string, value: string, isVariable: boolean, dialect: Dialect, host: Host): string {
  if (isVariable || value === 'all') return value.trim();
  const dimension = own(DIMENSIONS, name)?.(value, host);
  if (dimension) return String(dimension.queue?.pipeline ?? Object.values(dimension)[0] ?? value.trim().toLowerCase());
  const word = DATABASES[dialect].normalValue(name.toLowerCase(), value).toLowerCase().replace(/\s/g, '');
  return own(SWITCH_WORDS, word) ?? word;
}

export const variantText = (varied: readonly Omit<Varied[number], 'canonical'>[]): string =>
  varied.map(({ name, value }) => `${name}=${value}`.trim()).join(' ');

/** The same for series that vary the same things to the same values, in any spelling and order. */
export const variantKey = ({ varied }: Series): string =>
  JSON.stringify(varied.map(({ name, canonical }) => [name.toLowerCase(), canonical]).sort());

export function variantsOf(experiment: Experiment, varying: Varying): Variant[] {
  let variants: Variant[] = [{ experiment, varied: [] }];
  for (const { name, values } of experiment.vary) {
    variants = variants.flatMap((base) => {
      const next = [...new Set(values)].flatMap((value) => {
        const changes = inField('vary', () => change(base.experiment, name, value, varying));
        if (!changes) return [];
        const canonical = canonicalValue(name, value, varying.ownVariables.has(name), varying.dialect, varying.host);
        return { experiment: { ...base.experiment, ...changes }, varied: [...base.varied, { name, value, canonical }] };
      });
      return next.length > 0 ? next : [base];
    });
  }
  const changes = schemaChangesFor(experiment.variants ?? [], varying.dialect);
  if (changes.length === 0) return variants;
  return variants.flatMap((base) =>
    changes.map(([value, change]) => ({
      ...base,
      varied: [...base.varied, { name: VARIANT, value, canonical: value }],
      change,
    })),
  );
}
