/** Environment variables, as `process.env` holds them. */
export type Variables = Record<string, string | undefined>;
