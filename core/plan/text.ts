import { z } from 'zod';
import { DIALECTS } from '../databases/index.ts';
import { planSchema, type Plan } from './plan.ts';
import { withoutPasswords } from './without-passwords.ts';
import { referenceIn } from '../script/load-line.ts';

const SQL_KEYS = new Set(['setup', 'sql', 'check', ...DIALECTS]);

export function isDefault(key: keyof Plan, value: unknown): boolean {
  return JSON.stringify(value) === JSON.stringify(planSchema.shape[key].parse(undefined));
}

/** A plan as a file fit for git: no defaults, no passwords, and SQL a line to a line. */
export function planFileText(plan: Plan): string {
  const alwaysStated = ['version', 'workloads', 'databases', 'clients'];
  const stated = Object.entries(withoutPasswords(plan).plan).filter(
    ([key, value]) => alwaysStated.includes(key) || !isDefault(key as keyof Plan, value),
  );
  const asLines = (key: string, value: unknown): unknown => {
    if (!SQL_KEYS.has(key) || typeof value !== 'string') return value;
    const lines = value.split('\n').map((line) => referenceIn(line) ?? line);
    return lines.length > 1 ? lines : lines[0];
  };
  return `${JSON.stringify(Object.fromEntries(stated), asLines, 2)}\n`;
}

export function planJsonSchema(): string {
  return `${JSON.stringify({ title: 'Kilohertz plan', ...z.toJSONSchema(planSchema, { io: 'input' }) }, null, 2)}\n`;
}
