import { z } from 'zod';
import { InputError, suggest } from './errors.ts';

/** A zod transform from a parser that throws InputError. */
export function parsedBy<In, Out>(parse: (input: In) => Out): (input: In, context: z.RefinementCtx) => Out {
  return (input, context) => {
    try {
      return parse(input);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      context.addIssue({ code: 'custom', message: error.message });
      return z.NEVER;
    }
  };
}

/** An object that answers an unknown key with the nearest right one. */
export function strictKeys<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `Unknown key "${issue.keys[0]}". ${suggest(issue.keys[0]!, Object.keys(shape))}`
        : undefined,
  });
}

export function choiceOf<const T extends readonly string[]>(
  what: string,
  choices: T,
): z.ZodEnum<{ [K in T[number]]: K }> {
  return z.enum(choices, {
    error: ({ input }) => `Unknown ${what} "${String(input)}". ${suggest(String(input), choices)}`,
  });
}

/** Within a union, the branch whose type matched has the useful complaint. */
function mostUseful(
  issues: readonly z.core.$ZodIssue[],
  path: PropertyKey[],
): { path: PropertyKey[]; message: string; code?: string } {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  const here = [...path, ...issue.path];
  if (issue.code !== 'invalid_union') return { ...issue, path: here };
  const matched = issue.errors.find((branch) =>
    branch.some((each) => each.code !== 'invalid_type' || each.path.length > 0),
  );
  return mostUseful(matched ?? issue.errors[0] ?? [{ ...issue, code: 'custom', path: [] }], here);
}

/** `stopsEarly` is for large input, where a complaint about every mistake would fill the memory. */
export function validate<Schema extends z.ZodType>(
  schema: Schema,
  input: unknown,
  stopsEarly = false,
): z.output<Schema> {
  const context: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: stopsEarly };
  const result = schema.safeParse(input, context);
  if (result.success) return result.data;
  const { path, message, code } = mostUseful(result.error.issues, []);
  // Ours are sentences that name their subject. Zod's are fragments, which need the path before them.
  const speaksForItself =
    path.length === 0 || (path.length <= 2 && message.endsWith('.') && code !== 'unrecognized_keys');
  throw new InputError(
    speaksForItself ? message : `${path.map(String).join('.')}: ${message}`,
    path.length ? String(path[0]) : undefined,
  );
}
