import type { stepActivities } from './index.ts';

export type { RecordActivities } from './record.ts';
export type StepActivities = ReturnType<typeof stepActivities>;
