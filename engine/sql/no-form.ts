/** A dialect has no way to say this that Kilohertz knows. It is refused, and never guessed. */
export class NoForm extends Error {
  constructor(what: string) {
    super(`${what} has no mechanical rewrite`);
  }
}

export function refuse(what: string): never {
  throw new NoForm(what);
}
