import type { Proposal } from '../../contracts/steps.ts';
import type { Task } from '../task.ts';
import { ask } from './ask.ts';

export async function pickFromShortlist(task: Task): Promise<Proposal> {
  const content = await ask(task, 'Find the files that matter', (activities, input) =>
    activities.localizeFiles(input),
  );
  return { kind: 'files', content };
}

export async function planFileByFile(task: Task): Promise<Proposal> {
  const content = await ask(task, 'Plan the change, file by file', (activities, input) =>
    activities.generatePlan(input),
  );
  return { kind: 'plan', content };
}
