// From the user's database to a folder whose plan runs on both databases. The source is only ever read, and the
// folder appears whole or not at all.
//
// 1. Read the source into a `Catalog`.
// 2. Read the logs and queries against it, which gives the `Constant`s.
// 3. Write the schema and the data, and load both scratch databases: `Loaded`.
// 4. Write the `Scripts` and prove them there. With no queries they are made from the keys.
// 5. Write the folder.
import type { Derivation, DeriveRequest } from '../../core/contracts/derive.ts';
import type { Caller } from '../../core/contracts/engine.ts';

export function derive(request: DeriveRequest, { signal }: Caller): Promise<Derivation> {
  signal.throwIfAborted();
  throw new Error(`This build cannot write ${request.out} yet.`);
}
