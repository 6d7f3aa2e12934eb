import { suggest } from '../base/errors.ts';
import { MAX_NESTING, parseExpression, readVariable, type Expression, type SlotFinder } from './expression.ts';
import { spellsAmount } from './literal.ts';
import { dropping, peeking, putting, taking } from './piles.ts';
import { renewing, REPLAYED_LINE, replaying } from './replay.ts';
import type { Command } from './scan.ts';
import type { Slots } from './scope.ts';
import type { Place } from '../base/errors.ts';
import { ScriptError, type Source } from './script-error.ts';
import type { Statement } from './statement.ts';
import { EvaluationError, interpret, isTrue, Real, toDouble, toInteger, ValueList } from './value.ts';

export const SQL = 0;
/** Stores `expression` in `slot`. */
export const SET = 1;
/** Moves on by `skip` steps unless `expression` is true. */
export const BRANCH = 2;
/** Waits for `expression` milliseconds. */
export const SLEEP = 3;
/** A set-up's loop has come round again; `expression` gives the share of it that is done. */
export const PROGRESS = 4;
/** Adds `statement` to a pipeline, or a sync if there is none. */
export const PIPED = 5;
/** Adds the last sync, sends the pipeline, and waits for its answers. */
export const END_PIPELINE = 6;
/** A set-up loads a file. */
export const LOAD = 7;

/** Every step has every field, so the loop that runs them sees one shape. */
export interface Step extends Place {
  kind:
    | typeof SQL
    | typeof SET
    | typeof BRANCH
    | typeof SLEEP
    | typeof PROGRESS
    | typeof PIPED
    | typeof END_PIPELINE
    | typeof LOAD;
  statement: Statement | undefined;
  expression: Expression;
  slot: number;
  skip: number;
}

const never: Expression = () => false;

export function step(kind: Step['kind'], { source, line }: Place, fields: Partial<Step>): Step {
  return { kind, source, line, statement: undefined, expression: never, slot: 0, skip: 0, ...fields };
}

/** pgbench reads a variable as a number even when it only copies it. */
const asNumber =
  (expression: Expression): Expression =>
  (scope) => {
    const value = expression(scope);
    if (value instanceof Real) return new Real(value.value);
    return typeof value === 'string' && spellsAmount(value) ? interpret(value) : value;
  };

type Meta = Command & { kind: 'meta' };

interface Block {
  opener: Meta;
  /** The branch that skips the part now being read; none after `\else`. */
  test: number | undefined;
  exits: number[];
}

const PINNED = /(?<![\p{L}\d_])([\p{L}\d_]+)=:([\p{L}\d_]+)/gu;
const NO_ITEMS = new ValueList([]);
const MS_PER_SLEEP_UNIT: Record<string, number> = { us: 0.001, ms: 1, s: 1000 };
const REFUSED: Record<string, string> = {
  shell: "Kilohertz never runs a script's shell commands. Remove it",
  setshell: "Kilohertz never runs a script's shell commands. Compute the value with \\set, or pass it with -D",
};
const KNOWN =
  'set sleep if elif else endif gset aset collect draw replay renew needs put take peek protocol each endeach repeat endrepeat startpipeline syncpipeline endpipeline'.split(
    ' ',
  );

const wordsIn = (argument: string): string[] => argument.split(/[\s\\]+/).filter(Boolean);
const unpinned = (argument: string): string => argument.replace(PINNED, '$1');

/** The variables that a `\replay`, a `\take` or a `\peek` sets. */
export const namesSetBy = (argument: string): string[] => wordsIn(unpinned(argument));

/** Turns backslash commands into a flat list of steps, with blocks as relative jumps. */
export class StepList {
  readonly steps: Step[] = [];
  readonly needs: number[] = [];
  private readonly blocks: Block[] = [];
  private isInPipeline = false;
  private readonly source: Source;
  private readonly slots: Slots;
  private readonly findSlot: SlotFinder;
  /** Whether a variable's text comes from -D or from the database, and so may spell a number. */
  private readonly isFromOutside: (name: string) => boolean;
  private readonly showsProgress: boolean;
  private readonly emptying: Step[] = [];
  private readonly closing: Step[] = [];

  constructor(
    source: Source,
    slots: Slots,
    findSlot: SlotFinder,
    isFromOutside: (name: string) => boolean,
    showsProgress: boolean,
  ) {
    this.showsProgress = showsProgress;
    this.isFromOutside = isFromOutside;
    this.source = source;
    this.slots = slots;
    this.findSlot = findSlot;
  }

  addSql(statement: Statement): void {
    this.steps.push(step(this.isInPipeline ? PIPED : SQL, statement, { statement }));
  }

  add(meta: Meta, place: Place): void {
    const argument = this.source.text.slice(meta.argumentStart, meta.end);
    const expression = (skipped = 0): Expression =>
      parseExpression(this.source, meta.argumentStart + skipped, meta.end, this.findSlot);
    const condition = (): Expression => {
      const [, name] = /^\s*:\{\?([\p{L}\d_]+)\}\s*$/u.exec(argument) ?? [];
      if (!name) return expression();
      const slot = this.slots.of(name);
      return ({ variables }) => variables[slot] !== undefined;
    };
    if (['else', 'endif', 'endrepeat', 'endeach'].includes(meta.name) && argument.trim())
      this.fail(`\\${meta.name} takes nothing after it.`, meta);
    switch (meta.name) {
      case 'set': {
        const [matched, name] =
          /^\s+([\p{L}_][\p{L}\d_]*)/u.exec(argument) ??
          this.fail('\\set needs a name and an expression, as in \\set id random(1, 100).', meta);
        const slot = this.slots.of(name!);
        const value = expression(matched.length);
        const copied = [...argument.matchAll(/(?:^\s*[\p{L}\d_]+|\bthen|\belse)[\s(]*:([\p{L}\d_]+)/giu)];
        const mayCopyNumber = copied.some((match) => this.isFromOutside(match[1]!)) && !argument.includes("'");
        return void this.steps.push(step(SET, place, { slot, expression: mayCopyNumber ? asNumber(value) : value }));
      }
      case 'sleep':
        return this.sleep(argument, meta, place);
      case 'if':
        return this.open(meta, this.branch(place, condition()));
      case 'elif':
      case 'else': {
        const block = this.innermost('if', meta);
        if (block.test === undefined) this.fail(`\\${meta.name} cannot follow \\else.`, meta);
        block.exits.push(this.branch(place, never));
        this.landHere(block.test);
        block.test = meta.name === 'elif' ? this.branch(place, condition()) : undefined;
        return;
      }
      case 'endif':
        return this.close(this.innermost('if', meta));
      case 'repeat':
        return this.repeat(meta, place, expression());
      case 'replay': {
        const bare = unpinned(argument);
        if (bare.includes('=')) this.fail('\\replay ties a name to a variable as in \\replay a=:b.', meta);
        const names = this.namesIn(bare, meta);
        const pins = [...argument.matchAll(PINNED)].map(([, name = '', other = '']) => ({
          place: names.indexOf(name),
          slot: this.findSlot(other, meta.offset),
        }));
        const draw = replaying(
          this.source.logged ?? '',
          names.map((name) => this.slots.of(name)),
          pins,
        );
        return void this.steps.push(step(SET, place, { slot: this.slots.of(REPLAYED_LINE), expression: draw }));
      }
      case 'needs':
        return void this.needs.push(...this.namesIn(argument, meta).map((name) => this.findSlot(name, meta.offset)));
      case 'renew': {
        const [matched, name = ''] =
          /^\s+([\p{L}_][\p{L}\d_]*)/u.exec(argument) ??
          this.fail('\\renew needs the name of a list and an expression, as in \\renew ids uuid().', meta);
        const slot = this.findSlot(name, meta.offset);
        const renewal = renewing(readVariable(name, slot), expression(matched.length));
        return void this.steps.push(step(SET, place, { slot, expression: renewal }));
      }
      case 'put':
      case 'take':
      case 'peek':
        return this.usePile(meta, place, this.namesIn(argument, meta));
      case 'each':
        return this.each(meta, place, this.namesIn(argument, meta));
      case 'endeach':
      case 'endrepeat': {
        const block = this.innermost(meta.name.slice('end'.length), meta);
        this.steps.push(step(BRANCH, place, { skip: block.test! - this.steps.length - 1 }));
        return this.close(block);
      }
      case 'startpipeline':
        return void (this.isInPipeline = true);
      case 'syncpipeline':
      case 'endpipeline':
        this.isInPipeline = meta.name === 'syncpipeline';
        return void this.steps.push(step(this.isInPipeline ? PIPED : END_PIPELINE, place, {}));
      default:
        if (Object.hasOwn(REFUSED, meta.name)) this.fail(`\\${meta.name} is refused: ${REFUSED[meta.name]}.`, meta);
        if (meta.name.startsWith('.')) this.fail(`${meta.name} is a command of the sqlite3 shell. Remove it.`, meta);
        this.fail(`unknown command \\${meta.name}. ${suggest(meta.name, KNOWN)}`, meta);
    }
  }

  finish(): Step[] {
    const opener = this.blocks.at(-1)?.opener;
    if (opener) this.fail(`this \\${opener.name} has no \\end${opener.name}.`, opener);
    return [...this.emptying, ...this.steps, ...this.closing];
  }

  /** What `\collect` gathers under a prefix starts anew with each operation. */
  emptyAtStart(prefix: string, place: Place): void {
    let slots: number[] | undefined;
    const empty: Expression = ({ variables }) => {
      slots ??= this.slots.names.flatMap((name, slot) => (name.startsWith(prefix) ? slot : []));
      for (const slot of slots) variables[slot] = NO_ITEMS;
      return null;
    };
    this.emptying.push(step(SET, place, { slot: this.slots.of(' emptied'), expression: empty }));
  }

  private namesIn(argument: string, meta: Meta): string[] {
    const names = wordsIn(argument);
    if (names.length > 0 && names.every((name) => /^[\p{L}_][\p{L}\d_]*$/u.test(name))) return names;
    return this.fail(`\\${meta.name} takes the names of variables, without their colons.`, meta);
  }

  private usePile(meta: Meta, place: Place, [name = '', ...names]: readonly string[]): void {
    if (names.length === 0) this.fail(`\\${meta.name} needs the name of a pile, and then of variables.`, meta);
    const [pile, unused] = [this.slots.of(` pile ${name}`), this.slots.of(' piled')];
    const set = (slot: number, expression: Expression): Step => step(SET, place, { slot, expression });
    const slotOf = (each: string): number => this.findSlot(each, meta.offset);
    const readerOf = (each: string): Expression => readVariable(each, slotOf(each));
    if (meta.name === 'put') return void this.steps.push(set(unused, putting(pile, names.map(readerOf))));
    if (meta.name === 'peek') return void this.steps.push(set(this.slots.of(name), peeking(pile, names.map(slotOf))));
    const taken = this.slots.of(` taken ${name}`);
    this.steps.push(
      set(taken, taking(pile, names.map(slotOf))),
      set(this.slots.of(name), ({ variables }) => variables[taken] !== null),
    );
    this.closing.push(set(unused, dropping(pile, taken)));
  }

  /** In each pass a name has one item of its list, and afterwards the list again. */
  private each(meta: Meta, place: Place, names: readonly string[]): void {
    const slots = names.map((name) => this.findSlot(name, meta.offset));
    const readers = names.map((name) => readVariable(name, this.findSlot(name, meta.offset)));
    const [saved, done] = [this.slots.of(` lists ${meta.offset}`), this.slots.of(` pass ${meta.offset}`)];
    const save: Expression = (scope) => {
      const lists = readers.map((read) => read(scope));
      const other = lists.findIndex((list) => !(list instanceof ValueList));
      if (other >= 0) throw new EvaluationError(`\\each needs lists, and :${names[other]} is not one`);
      scope.variables[done] = 0;
      return new ValueList(lists);
    };
    const comesRound: Expression = ({ variables }) => {
      const lists = (variables[saved] as ValueList).items as ValueList[];
      const pass = (variables[done] as number)++;
      const goesOn = lists.every(({ items }) => pass < items.length);
      slots.forEach((slot, at) => (variables[slot] = goesOn ? lists[at]?.items[pass] : lists[at]));
      return goesOn;
    };
    this.steps.push(step(SET, place, { slot: saved, expression: save }));
    this.open(meta, this.branch(place, comesRound));
  }

  private fail(reason: string, meta: Meta): never {
    throw new ScriptError(reason, this.source, meta.offset);
  }

  private branch(place: Place, expression: Expression): number {
    return this.steps.push(step(BRANCH, place, { expression })) - 1;
  }

  private landHere(branch: number): void {
    this.steps[branch]!.skip = this.steps.length - branch - 1;
  }

  private open(opener: Meta, test: number): void {
    if (this.blocks.push({ opener, test, exits: [] }) > MAX_NESTING)
      this.fail(`blocks may nest ${MAX_NESTING} deep at most.`, opener);
  }

  private innermost(name: string, meta: Meta): Block {
    const block = this.blocks.at(-1);
    return block?.opener.name === name ? block : this.fail(`\\${meta.name} has no \\${name} before it.`, meta);
  }

  private close(block: Block): void {
    if (block.test !== undefined) this.landHere(block.test);
    for (const exit of block.exits) this.landHere(exit);
    this.blocks.pop();
  }

  private sleep(argument: string, meta: Meta, place: Place): void {
    const [, amount, name, unit] =
      /^(?:(\d+)|:([\p{L}_][\p{L}\d_]*))(?:\s*(us|ms|s))?$/iu.exec(argument.trim()) ??
      this.fail('\\sleep needs a whole number or a variable, then us, ms or s.', meta);
    const count: Expression = name ? readVariable(name, this.findSlot(name, meta.offset)) : () => Number(amount);
    const unitMs = MS_PER_SLEEP_UNIT[unit?.toLowerCase() ?? 's']!;
    this.steps.push(step(SLEEP, place, { expression: (scope) => new Real(toDouble(count(scope)) * unitMs) }));
  }

  private repeat(meta: Meta, place: Place, count: Expression): void {
    // A space keeps these names out of the script's reach.
    const total = this.slots.of(`total ${meta.offset}`);
    const done = this.slots.of(`done ${meta.offset}`);
    const row = this.slots.of('row');
    const isOutermost = this.showsProgress && !this.blocks.some((block) => block.opener.name === 'repeat');
    this.steps.push(step(SET, place, { slot: total, expression: (scope) => Number(toInteger(count(scope))) }));
    this.steps.push(step(SET, place, { slot: done, expression: () => 0 }));
    const comesRound: Expression = ({ variables }) => {
      variables[row] = variables[done] = (variables[done] as number) + 1;
      return isTrue(variables[done] <= (variables[total] as number));
    };
    this.open(meta, this.branch(place, comesRound));
    const share: Expression = ({ variables }) => new Real((variables[done] as number) / (variables[total] as number));
    if (isOutermost) this.steps.push(step(PROGRESS, place, { expression: share }));
  }
}
