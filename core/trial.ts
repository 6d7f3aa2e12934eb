/** What "Try once" saw of one statement. */
export interface TriedStatement {
  script: string;
  line: number;
  text: string;
  parameters: [name: string, value: string][];
  columns: string[];
  rows: string[][];
  rowCount: number;
  ms: number;
  plan: string[];
  hints: string[];
  error: string | undefined;
}

export interface Trial {
  database: string;
  statements: TriedStatement[];
}
