export class NoRewrite extends Error {
  constructor(what: string) {
    super(`${what} has no mechanical rewrite`);
  }
}

export function refuse(what: string): never {
  throw new NoRewrite(what);
}
