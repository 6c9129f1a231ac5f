import { Check, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { CommandInput } from '../../contracts/commands.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { PublishMode } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import { taskPath } from '../data/client.ts';
import { useCommander } from '../data/commands.ts';
import { CommandState } from './CommandForm.tsx';
import { useFeedback, useRemarks } from './drafts.ts';
import type { Standing } from './standing.ts';

interface Props {
  standing: Standing;
  /** A person's own version that is not saved yet. It has to be, before it can be approved. */
  unsaved?: { content: Omit<CommandInput<'edit'>, 'revision'>; discard(): void } | false;
  publish?: PublishMode;
  /** What there is to know before approving. */
  children?: ReactNode;
}

function reviseLabel({ task, stage }: Standing, isEmpty: boolean): string {
  if (task.stage !== stage) return `Go back and redo the ${stage}`;
  if (task.status === 'working') return 'Interrupt and redo';
  return isEmpty ? 'Regenerate' : 'Request changes';
}

function placeholderFor({ task, stage, head }: Standing): string {
  if (task.stage !== stage) return `Why the ${stage} should be done again`;
  return head ? `Feedback on the ${stage}` : `A hint for the ${stage}`;
}

export function DecisionBar({ standing, unsaved, publish, children }: Props): ReactNode {
  const { task, stage, head, canApprove, canRevise, canSave } = standing;
  const commander = useCommander(task.id);
  const [typed, setTyped] = useFeedback(task.id, stage);
  const { isEmpty, clear, ...remarks } = useRemarks(standing);
  const { isPending } = commander;
  const { revision } = task;
  if (!canRevise && isEmpty && !unsaved && !head?.superseded) return null;

  function actions(): ReactNode {
    if (unsaved) {
      return (
        <>
          <button type="button" onClick={unsaved.discard}>
            Discard edits
          </button>
          <button
            type="button"
            className="primary"
            disabled={isPending || !canSave}
            onClick={() => commander.send('edit', { revision, ...unsaved.content }, unsaved.discard)}
          >
            Save as a new revision
          </button>
        </>
      );
    }
    if (!canRevise) {
      return (
        <Link href={taskPath(task.id)} className="button">
          Go to the latest
        </Link>
      );
    }
    return (
      <>
        <button
          type="button"
          disabled={isPending}
          onClick={() => commander.send('revise', { revision, stage, ...remarks }, clear)}
        >
          {task.stage !== stage && <Undo2 />}
          {reviseLabel(standing, isEmpty)}
        </button>
        {head && canApprove && (
          <button
            type="button"
            className="primary"
            disabled={isPending}
            onClick={() => commander.send('approve', { revision: head.number, publish, ...remarks }, clear)}
          >
            <Check /> Approve revision {head.number}
          </button>
        )}
      </>
    );
  }

  return (
    <section className="decision stack tight" aria-label="Decision">
      <CommandState commander={commander} />
      {head?.superseded && (
        <p className="warning">Revision {head.number} is superseded, and cannot be approved.</p>
      )}
      {canApprove && children}
      <div className="row wrap bottom">
        {(canRevise || !isEmpty) && (
          <textarea
            aria-label="Feedback"
            rows={1}
            placeholder={placeholderFor(standing)}
            maxLength={LIMITS.feedback}
            value={typed}
            onChange={({ target }) => setTyped(target.value || undefined)}
          />
        )}
        <div className="row wrap end buttons">
          {remarks.comments.length > 0 && (
            <span className="badge info">{count(remarks.comments.length, 'draft')}</span>
          )}
          {actions()}
        </div>
      </div>
    </section>
  );
}
