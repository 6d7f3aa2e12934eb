// The settings under which the application's statements ran. The usual ones go into the plan, and a statement that had
// others sets them for its transaction.
import { groupsOf, maxBy, sum, unique } from '../../core/base/collections.ts';
import { quoteText } from '../../core/base/sql-quotes.ts';
import type { Settings } from '../../core/databases/database.ts';
import type { Omission } from '../../core/plan/omission.ts';
import { CARRIED, CONSTRAINTS } from '../traffic/settings.ts';
import type { Kind, Step } from './kinds.ts';
import type { Texts } from './literals.ts';
import type { Scratch } from './scratch.ts';

const FLUSH = 'synchronous_commit';

const writes = ({ steps }: Kind): boolean => steps.some(({ shape }) => shape.isWrite);

/** As the server spells it, or undefined if it is refused. Without standbys, a commit is flushed or it is not. */
async function spelled(name: string, value: string, scratch: Scratch): Promise<string | undefined> {
  const [[text] = []] = await scratch.ask(`SELECT set_config(${quoteText(name)}, ${quoteText(value)}, true)`);
  return text && name === FLUSH && text !== 'off' ? 'on' : (text ?? undefined);
}

export class CarriedSettings {
  /** Those that are not PostgreSQL's defaults. */
  readonly usual: Settings = {};
  private readonly refused = new Set<string>();
  private readonly unusual = new Map<Step, Settings>();
  private readonly defaults: Settings = {};

  static async among(kinds: readonly Kind[], ofServer: Settings, scratch: Scratch): Promise<CarriedSettings> {
    const carried = new CarriedSettings();
    const seen = kinds.flatMap(({ steps }) => steps.flatMap(({ shape }) => Object.keys(shape.settings ?? {})));
    for (const name of unique([...Object.keys(ofServer), ...seen]).filter((each) => CARRIED.test(each)))
      await carried.settle(name, name === FLUSH ? kinds.filter(writes) : kinds, ofServer[name], scratch);
    return carried;
  }

  omissionsOn(isTranslated: boolean): Omission[] {
    const omissions: (Omission | false)[] = [
      this.refused.size > 0 && {
        what: `Settings that the scratch server refuses: ${[...this.refused].join(', ')}`,
        effect: 'Statements may be planned otherwise than in the application.',
      },
      isTranslated &&
        [...this.unusual.values()].some((settings) => FLUSH in settings) && {
          what: `Only some of the application's transactions turn ${FLUSH} off`,
          effect: 'On SQLite all flush as most of them do.',
          isOneSided: true,
        },
    ];
    return omissions.filter((each) => each !== false);
  }

  /** What a step's transaction must set before it, if it may come straight after any of `earlier`. */
  linesBefore(step: Step, earlier: readonly (Step | undefined)[]): Texts[] {
    const unusualOf = (each: Step | undefined): Settings => ({
      ...Object.fromEntries(Object.entries(each?.shape.settings ?? {}).filter(([name]) => !CARRIED.test(name))),
      ...(each && this.unusual.get(each)),
    });
    const [wanted, before] = [unusualOf(step), earlier.map(unusualOf)];
    return unique([wanted, ...before].flatMap(Object.keys))
      .filter((name) => before.some((settings) => settings[name] !== wanted[name]))
      .flatMap((name) => this.lineFor(name, wanted[name]));
  }

  private lineFor(name: string, value = this.usual[name] ?? this.defaults[name]): Texts[] {
    if (!name.startsWith(CONSTRAINTS))
      return [{ postgres: `SET LOCAL ${name} = ${value ? quoteText(value) : 'DEFAULT'};`, sqlite: '' }];
    // Turned off again, SQLite would forget the violations instead of checking them.
    const sqlite = value === 'DEFERRED' ? 'PRAGMA defer_foreign_keys = ON;' : '';
    return value ? [{ postgres: `SET ${name} ${value};`, sqlite }] : [];
  }

  private async settle(
    name: string,
    kinds: readonly Kind[],
    ofServer: string | undefined,
    scratch: Scratch,
  ): Promise<void> {
    const [[boot] = []] = await scratch.ask(`SELECT boot_val FROM pg_settings WHERE name = ${quoteText(name)}`);
    const byDefault = boot ? await spelled(name, boot, scratch) : undefined;
    const valueOf = async (asked: string | undefined): Promise<string | undefined> => {
      const value = asked && (await spelled(name, asked, scratch));
      if (asked && !value) this.refused.add(name);
      return value || byDefault;
    };
    const uses: { step: Step; value: string | undefined; calls: number }[] = [];
    for (const { steps, transaction } of kinds)
      for (const step of steps.filter(({ shape }) => shape.role !== 'begin'))
        uses.push({ step, value: await valueOf(step.shape.settings?.[name] ?? ofServer), calls: transaction.count });
    const values = groupsOf(uses, ({ value }) => value);
    const commonest = maxBy(values, (same) => sum(same.map(({ calls }) => calls)))?.[0].value;
    // An extension's default is not known, so no statement could go back to it from the plan's value.
    const usual = values.some(([{ value }]) => !value) ? undefined : (commonest ?? (await valueOf(ofServer)));
    if (byDefault) this.defaults[name] = byDefault;
    if (usual && usual !== byDefault) this.usual[name] = usual;
    for (const { step, value } of uses)
      if (value && value !== usual) this.unusual.set(step, { ...this.unusual.get(step), [name]: value });
  }
}
