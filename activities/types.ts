import type { connectionActivities, stepActivities } from './index.ts';
import type { evaluationActivities } from './record/evaluation.ts';

export type { RecordActivities } from './record/task.ts';
export type StepActivities = ReturnType<typeof stepActivities>;
export type ConnectionActivities = ReturnType<typeof connectionActivities>;
export type EvaluationActivities = ReturnType<typeof evaluationActivities>;
