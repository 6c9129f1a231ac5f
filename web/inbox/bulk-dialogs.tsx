import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import type { BulkName } from '../../contracts/bulk.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Priority } from '../../contracts/priority.ts';
import { splitReviewers } from '../../contracts/reviewers.ts';
import type { TaskSummary } from '../../contracts/task.ts';
import { count } from '../../contracts/wording.ts';
import { statusQuery } from '../data/queries.ts';
import { Checkbox, Input, Select, TextArea } from '../ui/Field.tsx';
import { FormDialog } from '../ui/FormDialog.tsx';
import { Failure } from '../ui/Notice.tsx';
import { PrioritySelect } from '../ui/Priority.tsx';

interface Props {
  tasks: TaskSummary[];
  sending: { isPending: boolean; error: Error | null };
  onSend(fields: object): void;
  onClose(): void;
}

interface FormProps extends Props {
  verb: 'Assign' | 'Resume' | 'Cancel';
  /** Undefined while there is nothing to send. */
  fields: object | undefined;
  typed?: string;
  children: ReactNode;
}

function BulkForm({
  verb,
  fields,
  typed = '',
  tasks,
  sending,
  onSend,
  onClose,
  children,
}: FormProps): ReactNode {
  const action = `${verb} ${count(tasks.length, 'task')}`;
  return (
    <FormDialog title={action} isChanged={typed.trim() !== ''} onClose={onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (fields) onSend(fields);
        }}
      >
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard has to be able to scroll it. */}
        <ul className="short-list muted" aria-label="Tasks" tabIndex={0}>
          {tasks.map(({ id, issueKey, title }) => (
            <li key={id} className="one-line">
              {issueKey} {title}
            </li>
          ))}
        </ul>
        {children}
        <Failure error={sending.error} />
        <div className="row end">
          <button
            type="submit"
            className={verb === 'Cancel' ? 'destructive' : 'primary'}
            disabled={!fields || sending.isPending}
          >
            {action}
          </button>
        </div>
      </form>
    </FormDialog>
  );
}

function AssignMany(props: Props): ReactNode {
  const [priority, setPriority] = useState<Priority>();
  const [names, setNames] = useState<string>();
  const reviewers = names === undefined ? undefined : splitReviewers(names);
  return (
    <BulkForm
      {...props}
      verb="Assign"
      fields={(priority || reviewers) && { priority, reviewers }}
      typed={names}
    >
      <PrioritySelect none="As it is" value={priority} onChange={setPriority} />
      <Checkbox
        label="Replace the reviewers"
        checked={names !== undefined}
        onChange={(isOn) => setNames(isOn ? '' : undefined)}
      />
      {names !== undefined && (
        <Input
          label="Reviewers, with commas between them"
          placeholder="Anyone"
          value={names}
          onChange={setNames}
        />
      )}
    </BulkForm>
  );
}

function ResumeMany(props: Props): ReactNode {
  const profiles = useQuery(statusQuery).data?.profiles ?? [];
  const [doubleBudget, setDoubleBudget] = useState(false);
  const [model, setModel] = useState('');
  const spent = props.tasks.filter(({ blocked }) => blocked?.code === 'budget');
  return (
    <BulkForm {...props} verb="Resume" fields={{ doubleBudget, model: model || undefined }}>
      <p className="muted">
        Blocked tasks go on with today's settings. A question is answered on its own task.
      </p>
      {spent.length > 0 && (
        <Checkbox
          label={`Double the spent limits of ${count(spent.length, 'task')}`}
          checked={doubleBudget}
          onChange={setDoubleBudget}
        />
      )}
      {profiles.length > 0 && (
        <Select label="Model" value={model} onChange={setModel}>
          <option value="">As it is</option>
          {profiles.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      )}
    </BulkForm>
  );
}

function CancelMany(props: Props): ReactNode {
  const [reason, setReason] = useState('');
  return (
    <BulkForm {...props} verb="Cancel" fields={{ reason }} typed={reason}>
      <p className="muted">
        They stop permanently. Their revisions stay readable, and pushed branches stay where they are.
      </p>
      <TextArea label="Reason" required maxLength={LIMITS.commentText} value={reason} onChange={setReason} />
    </BulkForm>
  );
}

export const BULK_DIALOGS: Record<BulkName, (props: Props) => ReactNode> = {
  assign: AssignMany,
  resume: ResumeMany,
  cancel: CancelMany,
};
