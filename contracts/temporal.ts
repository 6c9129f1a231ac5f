export const WORKFLOW_TYPE = 'issueWorkflow';
export const STATE_QUERY = 'state';

export const SEARCH_ATTRIBUTES = {
  stage: 'HulaStage',
  status: 'HulaStatus',
  repo: 'HulaRepository',
} as const;

/** The type of an activity failure whose first detail is a `Blocked`. */
export const BLOCKING_FAILURE = 'Blocked';

/** A task's child workflows have its id, then this, and then a name of their own. */
export const CHILD_ID_SEPARATOR = '.';

export const AGENT_WORKFLOW_TYPE = 'agentWorkflow';

export function taskIdOf(workflowId: string, workflowType: string | undefined): string {
  return workflowType === AGENT_WORKFLOW_TYPE
    ? workflowId.slice(0, workflowId.lastIndexOf(CHILD_ID_SEPARATOR))
    : workflowId;
}

export const CONNECTION_WORKFLOW_TYPE = 'connectionWorkflow';

export const EVALUATION_WORKFLOW_TYPE = 'evaluationWorkflow';

/** The ids of evaluations and of their tasks start with this, and no other task's does. */
export const EVALUATION_PREFIX = 'eval_';

/** Evaluations have a queue and worker slots of their own, so that people's tasks never wait behind them. */
export function evaluationQueueOf(taskQueue: string): string {
  return `${taskQueue}.evaluation`;
}

/** So has work that nobody waits for yet. */
export function backgroundQueueOf(taskQueue: string): string {
  return `${taskQueue}.background`;
}

export const GROUP_WORKFLOW_TYPE = 'groupWorkflow';

/** A group is named after the task that makes its plan. */
export function groupIdOf(taskId: string): string {
  return `group_${taskId}`;
}
