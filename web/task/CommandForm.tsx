import type { ReactNode } from 'react';
import { AttachField } from '../attachments/Attachments.tsx';
import type { AttachmentDraft } from '../attachments/draft.ts';
import type { CommandSender } from '../data/commands.ts';
import { canWrite } from '../data/queries.ts';
import { Failure, Notice } from '../ui/Notice.tsx';

export function CommandState({ sender }: { sender: CommandSender }): ReactNode {
  if (!sender.isWaitingForWorker) return <Failure error={sender.error} />;
  return <Notice tone="info">Your decision is saved. It takes effect when a worker processes it.</Notice>;
}

interface Props {
  sender: CommandSender;
  action: string;
  isDangerous?: boolean;
  /** With it, files can be pasted or dropped on the form. */
  files?: AttachmentDraft;
  onSubmit(): void;
  onCancel?(): void;
  children: ReactNode;
}

export function CommandForm({
  sender,
  action,
  isDangerous,
  files,
  onSubmit,
  onCancel,
  children,
}: Props): ReactNode {
  return (
    <form
      className="stack"
      {...files?.zone}
      onChange={sender.clearRefusal}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
      {files && <AttachField draft={files} />}
      <CommandState sender={sender} />
      <div className="row end wrap">
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Discard
          </button>
        )}
        <button
          type="submit"
          className={isDangerous ? 'destructive' : 'primary'}
          disabled={sender.isPending || files?.isUploading || !canWrite()}
        >
          {action}
        </button>
      </div>
    </form>
  );
}
