// Quoting that means the same on both databases.
export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
export const quoteText = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Inside the text of one of PostgreSQL's arrays. */
export const quoteElement = (text: string): string => `"${text.replace(/["\\]/g, '\\$&')}"`;
