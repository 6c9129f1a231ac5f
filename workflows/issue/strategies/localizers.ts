import { LIMITS } from '../../../contracts/limits.ts';
import type { Proposal } from '../../../contracts/steps.ts';
import { modelStepInput, stepInput, steps, unlessInterrupted } from '../../activities.ts';
import type { Task } from '../task.ts';
import { ask, ifAble, once } from './ask.ts';

const asFiles = (content: string): Proposal => ({ kind: 'files', content });

export async function takeGivenFiles({ state }: Task): Promise<Proposal> {
  return asFiles(
    await unlessInterrupted(steps('Take the files that were given').takeGivenFiles(stepInput(state))),
  );
}

export async function retrieve({ state }: Task): Promise<Proposal> {
  return asFiles(
    await unlessInterrupted(steps('Retrieve files by BM25').retrieveFiles(modelStepInput(state))),
  );
}

export async function pickFromShortlist(task: Task): Promise<Proposal> {
  return asFiles(await ask(task, 'localizeFiles', 'Find the files that matter', {}));
}

/** From the tree to files, and from their outlines to the definitions whose code the later stages see. */
export async function narrowDown(task: Task): Promise<Proposal> {
  const files = await once(task, 'tree', () => ask(task, 'pickFromTree', 'Pick files from the tree', {}));
  const narrowed = await ifAble(
    ask(task, 'pickFromOutlines', 'Pick definitions from the outlines', { files }),
  );
  return asFiles(narrowed ?? files);
}

export async function searchInRounds(task: Task): Promise<Proposal> {
  const { state } = task;
  const suspects = await once(task, 'suspects', () =>
    unlessInterrupted(steps('Rank methods by the failing tests').findSuspects(stepInput(state))),
  );
  return asFiles(
    await ask(
      task,
      'searchCode',
      'Search the code',
      { suspects },
      {
        'wants-more': LIMITS.searchRounds + 1,
      },
    ),
  );
}
