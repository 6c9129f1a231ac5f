import { type ReactNode, useState } from 'react';
import type { ServiceStatus } from '../../contracts/api.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Task } from '../../contracts/task.ts';
import { useCommandSender } from '../data/commands.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { Input, TextArea } from '../ui/Field.tsx';
import { ModelSelect } from '../ui/ModelSelect.tsx';
import { CommandForm } from './CommandForm.tsx';

interface Props {
  task: Task;
  onClose(): void;
}

export function CancelDialog({ task, onClose }: Props): ReactNode {
  const sender = useCommandSender(task.id);
  const [reason, setReason] = useState('');
  return (
    <Dialog title="Cancel this task?" onClose={onClose}>
      <CommandForm
        sender={sender}
        action="Cancel the task"
        isDangerous
        onSubmit={() => sender.send('cancel', { reason }, onClose)}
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
    </Dialog>
  );
}

export function MoveBaseDialog({ task, onClose }: Props): ReactNode {
  const sender = useCommandSender(task.id);
  const [base, setBase] = useState(task.base?.branch ?? '');
  const move = (): void => sender.send('edit', { revision: task.revision, base }, onClose);
  return (
    <Dialog title="Move the base" onClose={onClose}>
      <CommandForm sender={sender} action="Move the base" onSubmit={move}>
        <p className="muted">
          The current stage is done again on the new base. Code that still applies is carried over, for you to
          review.
        </p>
        <Input label="Branch, tag or commit" className="mono" required value={base} onChange={setBase} />
      </CommandForm>
    </Dialog>
  );
}

export function ChangeModelDialog({ task, status, onClose }: Props & { status: ServiceStatus }): ReactNode {
  const sender = useCommandSender(task.id);
  const [model, setModel] = useState('');
  const change = (): void => (model ? sender.send('resume', { model }, onClose) : onClose());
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
