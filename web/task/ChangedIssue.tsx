import { type ReactNode, useState } from 'react';
import type { Issue } from '../../contracts/content.ts';
import { Attachments } from '../attachments/Attachments.tsx';
import { useCommandSender } from '../data/commands.ts';
import type { LiveTask } from '../data/live-task.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Markdown } from '../ui/Markdown.tsx';
import { Notice } from '../ui/Notice.tsx';
import { CommandForm } from './CommandForm.tsx';
import { allows } from './stage-state.ts';

export function ChangedIssue({
  live,
  issue: { title, description, attachments = [] },
}: {
  live: LiveTask;
  issue: Issue;
}): ReactNode {
  const { id, revision } = live.task;
  const sender = useCommandSender(id);
  const [isOpen, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  const action = allows(live, { name: 'edit', revision, issue: {} }) && (
    <button type="button" onClick={() => setOpen(true)}>
      Read the new text
    </button>
  );

  return (
    <>
      <Notice tone="warning" action={action}>
        The issue has been edited in its tracker. This task still works from the old text and attachments.
      </Notice>
      {isOpen && (
        <Dialog title={title} isWide onClose={close}>
          <CommandForm
            sender={sender}
            action="Use it and restart from the files"
            onCancel={close}
            onSubmit={() =>
              sender.send(
                'edit',
                { revision, issue: { title, description, attachments } },
                { onAccepted: close },
              )
            }
          >
            <Markdown text={description} />
            <Attachments attachments={attachments} />
          </CommandForm>
        </Dialog>
      )}
    </>
  );
}
