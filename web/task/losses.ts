import { actorLabel, SYSTEM_ACTOR } from '../../contracts/events.ts';
import { GATES, isGate } from '../../contracts/task.ts';
import { confirmLoss } from '../ui/ask.tsx';
import type { StageState } from './stage-state.ts';

/** Saving an edit of a stage that is over takes the task back, which the button does not say. */
export async function confirmSave({ task, stage, events }: StageState): Promise<boolean> {
  if (task.stage === stage) return true;
  const approval = events.findLast(({ type, data }) => type === 'approved' && data.stage === stage);
  const approved = approval ? `${actorLabel(approval)} has approved the ${stage}. ` : '';
  return confirmLoss(
    `Go back to the ${stage}?`,
    `${approved}Your version needs a new approval, and the work that followed is done again.`,
    'Save and go back',
  );
}

/** Feedback builds on its stage's revision. Without any, that is replaced, as those of later stages always are. */
export async function confirmRedo({ stage, revisions }: StageState, hasFeedback: boolean): Promise<boolean> {
  const replaced = GATES.slice(GATES.indexOf(stage) + Number(hasFeedback));
  const byHand = revisions.findLast(
    ({ kind, author, superseded }) =>
      !superseded && author !== SYSTEM_ACTOR && isGate(kind) && replaced.includes(kind),
  );
  if (!byHand) return true;
  return confirmLoss(
    `Replace revision ${byHand.number}?`,
    `${byHand.author} made that version of the ${byHand.kind}. The model's will take its place.`,
    'Replace it',
  );
}
