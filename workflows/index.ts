export { agentWorkflow } from './agent/workflow.ts';
export { connectionWorkflow } from './connection/workflow.ts';
export { evaluationWorkflow } from './evaluation/workflow.ts';
export { groupWorkflow } from './group/workflow.ts';
export { issueWorkflow } from './issue/workflow.ts';
