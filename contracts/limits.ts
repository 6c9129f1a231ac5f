/** Sizes past which input is refused. Text is measured in characters. */
export const LIMITS = {
  requestBytes: 8 * 1024 * 1024,
  patchBytes: 5 * 1024 * 1024,
  title: 300,
  description: 100_000,
  feedback: 20_000,
  comments: 100,
  commentText: 2_000,
  files: 200,
  symbols: 50,
  path: 1_000,
  planText: 10_000,
  name: 200,
  repo: 2_000,
  pageSize: 200,
  waitSeconds: 300,
  searchRounds: 10,
} as const;
