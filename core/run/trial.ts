/** In the spelling that all databases share. */
export type ComparedRow = (string | null)[];

/** What "Try once" saw of one statement. */
export interface TriedStatement {
  script: string;
  line: number;
  text: string;
  /** What the database was sent, where values had to be written into the text. */
  pastedText?: string;
  parameters: [name: string, value: string][];
  columns: string[];
  rows: string[][];
  rowCount: number;
  ms: number;
  plan: string[];
  /** The tables that it reads whole, as the plan names them. */
  scans?: string[];
  hints: string[];
  error: string | undefined;
  /** Only on the way to a comparison. `untied` is what the query gives once its order leaves no ties. */
  compared?: { rows: ComparedRow[]; untied?: ComparedRow[] };
}

/** What became of one script when a workload's scripts were run together. Occurrences go by their place in `logged`. */
export interface Repeated {
  operations: number;
  failures: number;
  passed: number[];
  failed: number[];
  /** For each line of a write, the rows that each call changed. */
  changed: Record<number, number[]>;
  /** The first. */
  error?: string;
}

export interface Side {
  database: string;
  text: string;
  values: string;
  outcome: string;
  /** A few that the other side lacks. */
  rows: string[];
  /** Where that is what differs. */
  plan?: string[];
}

/** Where a script does not do the same on two databases. */
export interface Difference {
  script: string;
  reason: string;
  sides: [Side, Side];
}

export interface Trial {
  database: string;
  /** What a run would say of where it works. Only the first trial has them. */
  notices?: string[];
  statements: TriedStatement[];
  /** Against the workload's trial on the other kind of database. Empty if they agree, and absent if there is none. */
  differences?: Difference[];
}
