export const WORKFLOW_TYPE = 'issueWorkflow';
export const STATE_QUERY = 'state';

export const SEARCH_ATTRIBUTES = {
  stage: 'HulaStage',
  status: 'HulaStatus',
  repo: 'HulaRepository',
} as const;

/** The type of an activity failure whose first detail is a `Blocked`. */
export const BLOCKING_FAILURE = 'Blocked';
