// An allow-list over plain data. Numbers and flags pass, and a text passes only by a rule for its field.

type HoldsText<T> = T extends string
  ? string extends T
    ? true
    : never
  : T extends readonly (infer Item)[]
    ? HoldsText<Item>
    : T extends object
      ? { [Key in keyof T]-?: HoldsText<T[Key]> }[keyof T]
      : never;

/** The type checker asks for a rule for each field that can hold free text, so a new one cannot leave unseen. */
export type Rules<T> = {
  [Key in keyof T as [HoldsText<T[Key]>] extends [never] ? never : Key]-?: (value: NonNullable<T[Key]>) => T[Key];
};

/** For names, settings and Kilohertz's own words. */
export const keep = <T>(value: T): T => value;

export const each =
  <T>(rule: (item: T) => T) =>
  (items: readonly T[]): T[] =>
    items.map((item) => rule(item));

export const fields =
  <T extends object>(rules: Rules<T>) =>
  (value: T): T =>
    Object.fromEntries(
      Object.entries(value).map(([key, held]: [string, unknown]) => {
        const rule = (rules as Record<string, ((held: unknown) => unknown) | undefined>)[key];
        return [key, rule && held !== undefined ? rule(held) : held];
      }),
    ) as T;
