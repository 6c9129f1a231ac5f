/** How much the tools show, and how far they trust the model. */
export interface ToolLimits {
  viewedLines: number;
  /** Of one line in a view. */
  lineCharacters: number;
  searchHits: number;
  /** Whether a search with more hits shows the first of them, or only the files with most. */
  showsFirstHits: boolean;
  listedFiles: number;
  outputCharacters: number;
  /** Whether a path that the tree lacks is looked for in the sandbox. */
  readsSandbox: boolean;
  /** Otherwise the edit is made, with a warning, since the grammars reject some valid code. */
  refusesSyntaxErrors: boolean;
}

export const AGENT_LIMITS: ToolLimits = {
  viewedLines: 2_000,
  lineCharacters: 2_000,
  searchHits: 200,
  showsFirstHits: true,
  listedFiles: 300,
  outputCharacters: 30_000,
  readsSandbox: true,
  refusesSyntaxErrors: false,
};

export const PAPER_LIMITS: ToolLimits = {
  viewedLines: 100,
  lineCharacters: 400,
  searchHits: 50,
  showsFirstHits: false,
  listedFiles: 50,
  outputCharacters: 10_000,
  readsSandbox: false,
  refusesSyntaxErrors: true,
};
