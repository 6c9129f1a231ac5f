import { Check, Undo2 } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';
import { Link } from 'wouter';
import { LIMITS } from '../../contracts/limits.ts';
import { describeApprovedSplit } from '../../contracts/parts.ts';
import { isOwnGate, subjectOf } from '../../contracts/rules.ts';
import type { PublishMode } from '../../contracts/task.ts';
import { count, describeApprovedAnswer } from '../../contracts/wording.ts';
import { AttachButton, DraftAttachments } from '../attachments/Attachments.tsx';
import { taskPath } from '../data/client.ts';
import { useCommandSender } from '../data/commands.ts';
import { currentUser } from '../data/queries.ts';
import { SUBMIT_KEY, useShortcuts } from '../hooks/shortcuts.ts';
import { reserveBottom } from '../ui/scroll.ts';
import { CommandState } from './CommandForm.tsx';
import { DRAFT_KEYS, useFeedback, useFeedbackFiles, useStageByHand, useUnsaved } from './drafts.ts';
import { AskButton } from './evidence/AskButton.tsx';
import { chooseFeedback, useDraftedFeedback } from './feedback.tsx';
import { confirmRedo, confirmSave } from './losses.ts';
import { hasEmptyPlan, pendingFilesOf, type StageState } from './stage-state.ts';

interface Props {
  state: StageState;
  publish?: PublishMode;
  /** Information to show next to the approve button. */
  children?: ReactNode;
  onType?(): void;
}

function reviseLabel({ task, stage }: StageState, isEmpty: boolean): string {
  if (task.stage !== stage) return `Go back and redo the ${stage}`;
  if (task.queuePosition) return 'Send the hint';
  if (task.status === 'working') return 'Interrupt and redo';
  return isEmpty ? 'Regenerate' : 'Request changes';
}

function saveLabel({ task, stage, head }: StageState): string {
  const isOvertaken = head ? head.superseded : task.stage !== stage || task.status === 'review';
  return isOvertaken ? 'Replace the newer revision with mine' : 'Save as a new revision';
}

function approveLabel({ task, head }: StageState): string {
  if (!task.hasAnswer)
    return task.pendingFiles ? 'Approve the files and the plan' : `Approve revision ${head?.number}`;
  return task.ticket ? 'Approve and post the answer' : 'Approve the answer';
}

function placeholderFor({ task, stage, head }: StageState): string {
  if (task.stage !== stage) return `Why the ${stage} should be done again`;
  return head ? `Feedback on the ${task.hasAnswer ? 'answer' : stage}` : `A hint for the ${stage}`;
}

export function DecisionBar({ state, publish, children, onType }: Props): ReactNode {
  const { task, stage, head, canApprove, canRevise, canSave } = state;
  const sender = useCommandSender(task.id);
  const [typed, setTyped] = useFeedback(task.id, stage);
  const files = useFeedbackFiles(task.id, stage);
  const source = { taskId: task.id, stage };
  const { isEmpty, draftCount, said } = useDraftedFeedback(source);
  const stageByHand = useStageByHand(task.id);
  const unsaved = useUnsaved(state);
  const isPending = sender.isPending || files.isUploading;
  const { revision } = task;

  const field = useRef<HTMLTextAreaElement>(null);
  const approval = useRef<HTMLButtonElement>(null);
  // Approving code publishes it, which no slip of the fingers may do.
  const hasShortcut = stage !== 'code';
  useShortcuts({
    f: () => field.current?.focus(),
    ...(hasShortcut && { [SUBMIT_KEY]: () => approval.current?.click() }),
  });

  const clearRefusal = useEffectEvent((_drafted: string) => sender.clearRefusal());
  const drafted = JSON.stringify([said, unsaved.content]);
  useEffect(() => clearRefusal(drafted), [drafted]);
  if (!canRevise && isEmpty && !unsaved.content && !head?.superseded) return null;

  async function save(): Promise<void> {
    if (await confirmSave(state))
      sender.send('edit', { revision, ...unsaved.content }, { drafts: [unsaved.sent] });
  }
  async function revise(): Promise<void> {
    const chosen = await chooseFeedback(source);
    if (chosen && (await confirmRedo(state, !chosen.isEmpty)))
      sender.send('revise', { revision, stage, ...chosen.said }, { drafts: chosen.drafts });
  }
  async function approve(number: number): Promise<void> {
    const chosen = await chooseFeedback(source);
    if (chosen)
      sender.send(
        'approve',
        { revision: number, filesRevision: pendingFilesOf(state), publish, ...chosen.said },
        { drafts: chosen.drafts },
      );
  }

  function actions(): ReactNode {
    // Edits must be saved as a revision before they can be approved.
    if (unsaved.content) {
      return (
        <>
          <button type="button" onClick={unsaved.discard}>
            Discard edits
          </button>
          <button type="button" className="primary" disabled={isPending || !canSave} onClick={save}>
            {saveLabel(state)}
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
        {head && typed.trim() && (
          <AskButton
            taskId={task.id}
            question={{ revision: head.number, text: typed }}
            draft={{ key: DRAFT_KEYS.feedback(task.id, stage), parts: typed }}
          >
            Ask
          </AskButton>
        )}
        <button type="button" disabled={isPending} onClick={revise}>
          {task.stage !== stage && <Undo2 />}
          {reviseLabel(state, isEmpty)}
        </button>
        {head && canApprove && (
          <button
            ref={approval}
            type="button"
            className="primary"
            title={hasShortcut ? SUBMIT_KEY : undefined}
            disabled={isPending}
            onClick={() => approve(head.number)}
          >
            <Check /> {approveLabel(state)}
          </button>
        )}
      </>
    );
  }

  return (
    <section
      ref={reserveBottom}
      className="decision stack tight"
      aria-label="Decision"
      {...(canRevise && files.zone)}
    >
      <CommandState sender={sender} />
      {head?.superseded && (
        <p className="warning">Revision {head.number} is superseded, and cannot be approved.</p>
      )}
      {unsaved.elsewhere.map((number) => (
        <p key={number}>
          You have unsaved edits on{' '}
          <Link href={`${taskPath(task.id)}?revision=${number}`}>revision {number}</Link>.
        </p>
      ))}
      {head && stageByHand && (
        <p>
          You have not saved <Link href={taskPath(task.id)}>your own version of the {stageByHand}</Link>.
        </p>
      )}
      {head && !head.superseded && task.stage === stage && isOwnGate(task, currentUser()) && (
        <p className="muted">You started this task, so someone else has to approve its {subjectOf(task)}.</p>
      )}
      {head && head.number === task.pendingFiles && (
        <p className="muted">
          These files are to be approved together with <Link href={taskPath(task.id)}>the plan</Link>.
        </p>
      )}
      {head && canRevise && stage === 'plan' && hasEmptyPlan(task) && !unsaved.content && (
        <p className="muted">A plan with no steps cannot be approved. Add a step, or request changes.</p>
      )}
      {canApprove && task.hasAnswer && !unsaved.content && (
        <p className="muted">{describeApprovedAnswer(task.ticket)}</p>
      )}
      {canApprove && task.startsParts && task.plan && !unsaved.content && (
        <p className="muted">{describeApprovedSplit(task.plan)}</p>
      )}
      {canApprove && children}
      <DraftAttachments draft={files} />
      <div className="row wrap bottom">
        {(canRevise || !isEmpty) && (
          <textarea
            ref={field}
            aria-label="Feedback"
            rows={1}
            placeholder={placeholderFor(state)}
            maxLength={LIMITS.feedback}
            value={typed}
            onChange={({ target }) => {
              setTyped(target.value || undefined);
              onType?.();
            }}
          />
        )}
        <div className="row wrap end buttons">
          {canRevise && <AttachButton draft={files} isCompact />}
          {draftCount > 0 && <span className="badge info">{count(draftCount, 'draft')}</span>}
          {actions()}
        </div>
      </div>
    </section>
  );
}
