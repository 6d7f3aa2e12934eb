// The statements that are in no script, and why.
import { maxBy, sum } from '../../core/base/collections.ts';
import type { Place } from '../../core/base/errors.ts';
import { shownShape } from '../queries/shapes.ts';

/** What the ledger needs of a shape. */
export interface Counted {
  text: string;
  role: unknown;
  isWrite: boolean;
  namesATable: boolean;
  first: string[][];
}

/** By shape, or undefined for statements that could not be read. */
export type Costs = Map<Counted | undefined, { statements: number; ms: number }>;

export function addCost(costs: Costs, shape: Counted | undefined, statements: number, ms: number): Costs {
  const cost = costs.get(shape);
  if (!cost) return costs.set(shape, { statements, ms });
  cost.statements += statements;
  cost.ms += ms;
  return costs;
}

export function addCosts(costs: Costs, more: Costs): void {
  for (const [shape, { statements, ms }] of more) addCost(costs, shape, statements, ms);
}

export const statementsIn = (costs: Costs): number => sum([...costs.values()].map(({ statements }) => statements));
export const msIn = (costs: Costs): number => sum([...costs.values()].map(({ ms }) => ms));

/** The costliest that does any work, without its values. Empty if none could be read. */
export function exampleIn(costs: Costs): string {
  const work = [...costs].filter(([shape]) => shape && shape.role !== 'begin' && shape.role !== 'end');
  return shownShape(maxBy(work, ([, { ms, statements }]) => ms || statements)?.[0]?.text ?? '');
}

export interface Missing {
  reason: string;
  costs: Costs;
  /** Of the first. */
  place: Place;
  /** The statement that is at fault, where the others only share its transaction. */
  culprit?: string;
  /** Its name in unproven/. */
  script?: string;
}

export interface Aside {
  statements: number;
  example: string;
  place: Place;
}

export class Ledger {
  /** An example as a report may show it. With lookalike data, a word in it may be a value. */
  masked = (example: string): string => example;
  /** The application's work. */
  readonly missing: Missing[] = [];
  /** By reason. These are not the application's work, so no share counts them. */
  readonly aside = new Map<string, Aside>();
  asideMs = 0;
  private readonly byReason = new Map<string, Missing>();

  /** Adds to what was missed for the same reason. */
  miss(reason: string, costs: Costs, place: Place): void {
    const known = this.byReason.get(reason);
    if (known) return addCosts(known.costs, costs);
    this.missing.push({ reason, costs, place });
    this.byReason.set(reason, this.missing.at(-1)!);
  }

  setAside(reason: string, statements: number, shape: string, place: Place, ms = 0): void {
    if (statements === 0) return;
    this.asideMs += ms;
    if (!this.aside.has(reason)) this.aside.set(reason, { statements: 0, example: shownShape(shape), place });
    this.aside.get(reason)!.statements += statements;
  }
}
