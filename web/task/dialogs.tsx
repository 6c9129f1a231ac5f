import { type ReactNode, useState } from 'react';
import type { ServiceStatus } from '../../contracts/api.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Priority } from '../../contracts/priority.ts';
import { splitReviewers } from '../../contracts/reviewers.ts';
import type { Task } from '../../contracts/task.ts';
import { useCommandSender } from '../data/commands.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Input, TextArea } from '../ui/Field.tsx';
import { FormDialog } from '../ui/FormDialog.tsx';
import { ModelSelect } from '../ui/ModelSelect.tsx';
import { PrioritySelect } from '../ui/Priority.tsx';
import { CommandForm } from './CommandForm.tsx';

interface Props {
  task: Task;
  onClose(): void;
}

export function CancelDialog({ task, onClose }: Props): ReactNode {
  const sender = useCommandSender(task.id);
  const [reason, setReason] = useState('');
  return (
    <FormDialog title="Cancel this task?" isChanged={reason.trim() !== ''} onClose={onClose}>
      <CommandForm
        sender={sender}
        action="Cancel the task"
        isDangerous
        onSubmit={() => sender.send('cancel', { reason }, { onAccepted: onClose })}
      >
        <p className="muted">
          The task stops permanently. Its revisions stay readable, and a pushed branch stays where it is.
        </p>
        <TextArea
          label="Reason"
          required
          maxLength={LIMITS.commentText}
          value={reason}
          onChange={setReason}
        />
      </CommandForm>
    </FormDialog>
  );
}

export function AssignDialog({ task, onClose }: Props): ReactNode {
  const sender = useCommandSender(task.id);
  // Only what the user has touched is sent, so a colleague's change of the other stays.
  const [priority, setPriority] = useState<Priority>();
  const [names, setNames] = useState<string>();
  function assign(): void {
    const reviewers = names === undefined ? undefined : splitReviewers(names);
    if (priority || reviewers) sender.send('assign', { priority, reviewers }, { onAccepted: onClose });
    else onClose();
  }
  return (
    <FormDialog title="Priority and reviewers" isChanged={names !== undefined} onClose={onClose}>
      <CommandForm sender={sender} action="Save" onSubmit={assign}>
        <PrioritySelect value={priority ?? task.priority} onChange={setPriority} />
        <Input
          label="Reviewers, with commas between them"
          placeholder="Anyone"
          value={names ?? task.reviewers.join(', ')}
          onChange={setNames}
        />
      </CommandForm>
    </FormDialog>
  );
}

export function MoveBaseDialog({ task, onClose }: Props): ReactNode {
  const sender = useCommandSender(task.id);
  const [base, setBase] = useState(task.base?.branch ?? '');
  const move = (): void => sender.send('edit', { revision: task.revision, base }, { onAccepted: onClose });
  return (
    <FormDialog title="Move the base" isChanged={base !== (task.base?.branch ?? '')} onClose={onClose}>
      <CommandForm sender={sender} action="Move the base" onSubmit={move}>
        <p className="muted">
          The current stage is done again on the new base. Code that still applies is carried over, for you to
          review.
        </p>
        <Input label="Branch, tag or commit" className="mono" required value={base} onChange={setBase} />
      </CommandForm>
    </FormDialog>
  );
}

export function ChangeModelDialog({ task, status, onClose }: Props & { status: ServiceStatus }): ReactNode {
  const sender = useCommandSender(task.id);
  const [model, setModel] = useState('');
  const change = (): void => (model ? sender.send('resume', { model }, { onAccepted: onClose }) : onClose());
  return (
    <Dialog title="Change the model" onClose={onClose}>
      <CommandForm sender={sender} action="Change the model" onSubmit={change}>
        <p className="muted">
          A step that is under way starts again with it. The agent keeps its conversation.
        </p>
        <ModelSelect status={status} current={task.model} value={model} onChange={setModel} />
      </CommandForm>
    </Dialog>
  );
}
