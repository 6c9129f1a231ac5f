import type { ReactNode } from 'react';
import type { CommandInput } from '../../../contracts/commands.ts';
import { useCommandSender } from '../../data/commands.ts';
import type { SentDraft } from '../../drafts/sent.ts';
import { Failure } from '../../ui/Notice.tsx';

interface Props {
  taskId: string;
  question: CommandInput<'ask'>;
  /** The draft that holds its text. */
  draft: SentDraft;
  className?: string;
  children: ReactNode;
}

/** Sends a draft as a question, in place of feedback. */
export function AskButton({ taskId, question, draft, className, children }: Props): ReactNode {
  const sender = useCommandSender(taskId);
  return (
    <>
      <button
        type="button"
        className={className}
        title="The model answers, and nothing is changed"
        disabled={sender.isPending || !question.text.trim()}
        onClick={() => sender.send('ask', question, { drafts: [draft] })}
      >
        {children}
      </button>
      <Failure error={sender.error} />
    </>
  );
}
