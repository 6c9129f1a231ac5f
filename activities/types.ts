import type { evaluationActivities } from './evaluation.ts';
import type { connectionActivities, stepActivities } from './index.ts';

export type { RecordActivities } from './record.ts';
export type StepActivities = ReturnType<typeof stepActivities>;
export type ConnectionActivities = ReturnType<typeof connectionActivities>;
export type EvaluationActivities = ReturnType<typeof evaluationActivities>;
