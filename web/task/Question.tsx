import { MessageCircleQuestion } from 'lucide-react';
import type { ReactNode } from 'react';
import { latestGate } from '../../contracts/rules.ts';
import type { Blocked, Task } from '../../contracts/task.ts';
import { AttachField } from '../attachments/Attachments.tsx';
import { useCommandSender } from '../data/commands.ts';
import { canWrite } from '../data/queries.ts';
import { useStored } from '../hooks/stored.ts';
import { TextArea } from '../ui/Field.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Notice } from '../ui/Notice.tsx';
import { withVisibleControls } from '../ui/text.ts';
import { CommandState } from './CommandForm.tsx';
import { useFeedback, useFeedbackFiles } from './drafts.ts';
import { chooseFeedback } from './feedback.tsx';

export function Question({ task, question }: { task: Task; question: Blocked }): ReactNode {
  const { reason, options = [] } = question;
  const sender = useCommandSender(task.id);
  // The stage's own draft, so that it is still in view if a colleague answers first.
  const [typed, setTyped] = useFeedback(task.id, latestGate(task.stage));
  const [typedFor, setTypedFor] = useStored<string | undefined>(`question:${task.id}`, undefined);
  const files = useFeedbackFiles(task.id, latestGate(task.stage));
  const { attachments } = files;
  const hasText = typed.trim() !== '';
  const hasAnswer = hasText || attachments.length > 0;
  const isDisabled = sender.isPending || files.isUploading || !canWrite();

  function type(text: string | undefined): void {
    setTyped(text);
    setTypedFor(text && reason);
    sender.clearRefusal();
  }

  async function send(option?: string): Promise<void> {
    const chosen = await chooseFeedback({ taskId: task.id, stage: latestGate(task.stage), isTextOnly: true });
    if (!chosen) return;
    const { said, drafts } = chosen;
    const feedback = [option, said.feedback].filter(Boolean).join('\n\n') || undefined;
    const answer = { feedback, attachments: said.attachments, question: reason };
    sender.send('resume', answer, { drafts });
  }

  return (
    <section className="card padded stack questions" aria-label="Question" {...(canWrite() && files.zone)}>
      <div className="stack tight">
        <h2 className="row warning">
          <MessageCircleQuestion /> The agent has a question
        </h2>
        <Markdown text={reason} />
      </div>
      {hasText && typedFor !== reason && (
        <Notice tone="warning">Your text below is from before this question. Check that it fits.</Notice>
      )}
      {options.length > 0 && (
        <fieldset className="stack tight options" aria-label="Suggested answers">
          {[...new Set(options)].map((option) => (
            <button key={option} type="button" disabled={isDisabled} onClick={() => send(option)}>
              {withVisibleControls(option)}
            </button>
          ))}
          {canWrite() && <small>A click sends that answer{hasText && ', with your text below'}.</small>}
        </fieldset>
      )}
      {canWrite() && (
        <>
          <TextArea label="Your answer" value={typed} onChange={(text) => type(text || undefined)} />
          <AttachField draft={files} />
          <CommandState sender={sender} />
          <div className="row end wrap">
            <button type="button" disabled={isDisabled || hasAnswer} onClick={() => send()}>
              Let the agent decide
            </button>
            <button
              type="button"
              className="primary"
              disabled={isDisabled || !hasAnswer}
              onClick={() => send()}
            >
              Send the answer
            </button>
          </div>
        </>
      )}
    </section>
  );
}
