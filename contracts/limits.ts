/** Sizes past which input is refused. Text is measured in characters. */
export const LIMITS = {
  groupRepos: 10,
  parts: 20,
  requestBytes: 8 * 1024 * 1024,
  patchBytes: 5 * 1024 * 1024,
  attachmentBytes: 10 * 1024 * 1024,
  /** Of an issue, and of each message. */
  attachments: 20,
  /** With those of a tracker that are only named, since they could not be fetched. */
  namedAttachments: 100,
  title: 300,
  description: 100_000,
  feedback: 20_000,
  comments: 100,
  commentText: 2_000,
  files: 200,
  matchedFiles: 2_000,
  symbols: 50,
  path: 1_000,
  planText: 10_000,
  planItems: 30,
  quotedLines: 40,
  question: 2_000,
  options: 10,
  screenshots: 3,
  /** Reviewers' questions that wait for the model's answer. */
  openInquiries: 10,
  name: 200,
  repo: 2_000,
  pageSize: 200,
  waitSeconds: 300,
  instances: 5_000,
  evaluationBytes: 64 * 1024 * 1024,
  searchRounds: 10,
  /** Of the agent that works out a recipe. */
  setupSteps: 40,
  lessonText: 500,
  lessonPaths: 10,
  lessonPath: 200,
  /** The accepted lessons of a repository, and its waiting proposals. */
  lessons: 100,
  lessonsOfTask: 5,
} as const;
