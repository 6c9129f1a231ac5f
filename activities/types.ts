import type {
  connectionActivities,
  evaluationActivities,
  groupActivities,
  recordActivities,
  stepActivities,
} from './index.ts';

export type StepActivities = ReturnType<typeof stepActivities>;
export type RecordActivities = ReturnType<typeof recordActivities>;
export type ConnectionActivities = ReturnType<typeof connectionActivities>;
export type EvaluationActivities = ReturnType<typeof evaluationActivities>;
export type GroupActivities = ReturnType<typeof groupActivities>;
