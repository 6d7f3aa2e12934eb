import { shapeOf } from '../queries/shape.ts';
import type { Facts } from '../run/run.ts';

type Statements = Facts['statements'];

/** Statements that differed only in their values stay apart once those are blanked, so an export ranks the same queries. */
export function withTwins(originals: Statements, blanked: Statements): Statements {
  const originalsByShape = new Map<string, string[]>();
  return blanked.map((statement, index) => {
    const original = originals[index]!;
    if (original.text === statement.text) return statement;
    const [shape, own] = [shapeOf(statement.text), shapeOf(original.text)];
    const seen = originalsByShape.get(shape) ?? [];
    originalsByShape.set(shape, seen.includes(own) ? seen : [...seen, own]);
    const twin = originalsByShape.get(shape)!.indexOf(own);
    return twin > 0 ? { ...statement, twin } : statement;
  });
}
