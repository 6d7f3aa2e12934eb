// The local servers that a plan asks for: which programs run each, and what is fetched for them.
import { unique } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { MAJORS, majorOf, targetKind } from '../../core/databases/target.ts';
import { experimentsOf, type Experiment, type Plan } from '../../core/plan/plan.ts';
import { fetchPostgres, findFetcher, HOW_TO_GET_A_FETCHER } from './fetch.ts';
import { findPrograms, findVersion, isFetched, type Programs } from './programs.ts';

const localTargetsOf = (plan: Plan): string[] =>
  unique(experimentsOf(plan).flatMap(({ databases }) => databases.filter((each) => targetKind(each) === 'local')));

export function programsFor(target: string, postgresBin: string | undefined): Programs | undefined {
  const major = majorOf(target);
  return major ? findVersion(major, postgresBin) : findPrograms(postgresBin);
}

/** Beside a named version the installed one is named too, so that the two can be told apart. */
export function withVersionsNamed(plan: Plan, postgresBin: string | undefined): Plan {
  const targets = localTargetsOf(plan);
  const installed = targets.some(majorOf) && targets.includes('postgres') && findPrograms(postgresBin);
  if (!installed) return plan;
  const named = <T extends Experiment>(experiment: T): T => ({
    ...experiment,
    databases: unique(
      experiment.databases.map((each) => (each === 'postgres' ? `postgres@${parseInt(installed.version)}` : each)),
    ),
  });
  return { ...named(plan), alongside: plan.alongside?.map(named) };
}

export function packagerNotices(all: readonly Programs[]): string[] {
  const [fetched, installed] = [all.find(isFetched), all.find((each) => !isFetched(each))];
  if (!fetched || !installed) return [];
  return [
    `PostgreSQL ${fetched.version} is conda-forge's build, and ${installed.version} was installed here. Compilers and their options can differ by a few per cent.`,
  ];
}

/** Without its consent, a plan that names a version is refused, and one that does not goes on without PostgreSQL. */
export async function fetchMissing(
  plan: Plan,
  postgresBin: string | undefined,
  agrees: (question: string) => Promise<boolean>,
  caller: Caller,
): Promise<void> {
  // The named ones first, since any of them will do for the plain one.
  for (const target of localTargetsOf(plan).sort().reverse()) {
    const isSearched = !(postgresBin ?? process.env.KILOHERTZ_POSTGRES_BIN);
    if (programsFor(target, postgresBin) ?? (!majorOf(target) && !isSearched)) continue;
    const major = majorOf(target) ?? MAJORS.newest;
    const fetcher = findFetcher();
    const missing = `PostgreSQL${majorOf(target) ? ` ${major}` : ''} is not installed.`;
    if (
      fetcher &&
      (await agrees(`${missing} Fetch version ${major} from conda-forge? It takes about 160 MB, and no root.`))
    )
      await fetchPostgres(major, fetcher, caller);
    else if (majorOf(target))
      throw new InputError(
        `${missing} ${fetcher ? 'Agree to fetch it, as --fetch does, or install it.' : `To have it fetched: ${HOW_TO_GET_A_FETCHER}`}`,
        'databases',
      );
  }
}
