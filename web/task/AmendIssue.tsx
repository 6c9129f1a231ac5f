import type { ReactNode } from 'react';
import type { Attachment } from '../../contracts/attachments.ts';
import type { Issue } from '../../contracts/content.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { GATES, type Gate, type Task } from '../../contracts/task.ts';
import { Attachments } from '../attachments/Attachments.tsx';
import { isSameFile, useAttachmentDraft } from '../attachments/draft.ts';
import type { CommandSender } from '../data/commands.ts';
import { sentWhole } from '../drafts/sent.ts';
import { useStored } from '../hooks/stored.ts';
import { Input, Select, TextArea } from '../ui/Field.tsx';
import { Notice } from '../ui/Notice.tsx';
import { CommandForm } from './CommandForm.tsx';
import { DRAFT_KEYS } from './drafts.ts';

const FIELDS = ['title', 'description'] as const;
type Texts = Partial<Pick<Issue, (typeof FIELDS)[number]>>;

/** Only what the user has changed, so that the rest follows a colleague's amendment. */
interface Amendment extends Texts {
  stage: Gate;
  /** Each changed text as it was when the user began. */
  before?: Texts;
  removed?: Attachment[];
}

function amendmentKey(taskId: string): string {
  return `${taskId}:issue`;
}

export function useAmendment(taskId: string): ReturnType<typeof useStored<Amendment | null>> {
  return useStored<Amendment | null>(amendmentKey(taskId), null);
}

interface Props {
  task: Task;
  draft: Amendment;
  /** Those that the task can start again from. */
  stages: Gate[];
  sender: CommandSender;
}

export function AmendIssue({ task: { id, issue, revision }, draft, stages, sender }: Props): ReactNode {
  const [, setDraft] = useAmendment(id);
  const files = useAttachmentDraft(DRAFT_KEYS.files(id, 'issue'));
  const { title, description, stage, before = {}, removed = [] } = draft;
  const replacedOrRemoved = [...removed, ...files.attachments];
  const kept = (issue.attachments ?? []).filter(
    (one) => !replacedOrRemoved.some((other) => isSameFile(one, other)),
  );
  const conflicts = FIELDS.filter(
    (field) => draft[field] !== undefined && ![before[field], draft[field]].includes(issue[field]),
  );

  const bound = (field: keyof Texts) => ({
    value: draft[field] ?? issue[field],
    onChange: (text: string) =>
      setDraft({
        ...draft,
        [field]: text === issue[field] ? undefined : text,
        before: draft[field] === undefined ? { ...before, [field]: issue[field] } : before,
      }),
  });
  function save(): void {
    const attachments = replacedOrRemoved.length > 0 ? [...kept, ...files.attachments] : undefined;
    const drafts = [sentWhole(amendmentKey(id)), files.sent];
    sender.send('edit', { revision, issue: { title, description, attachments }, stage }, { drafts });
  }
  function discard(): void {
    files.remove(files.attachments);
    setDraft(undefined);
  }

  return (
    <section className="card padded">
      <CommandForm
        sender={sender}
        action={
          conflicts.length > 0 ? `Replace the newer ${conflicts.join(' and ')} with mine` : 'Amend the issue'
        }
        files={files}
        onCancel={discard}
        onSubmit={save}
      >
        {conflicts.map((field) => (
          <Notice key={field} tone="warning">
            The {field} has been amended since you began. It now reads:
            <blockquote className="unsent">{issue[field]}</blockquote>
          </Notice>
        ))}
        <Input label="Title" required maxLength={LIMITS.title} {...bound('title')} />
        <TextArea label="Description" className="tall" {...bound('description')} />
        <Select
          label="Start again from"
          value={stage}
          onChange={(from) => setDraft({ ...draft, stage: from as Gate })}
        >
          {GATES.filter((gate) => gate === stage || stages.includes(gate)).map((gate) => (
            <option key={gate} value={gate}>{`The ${gate}`}</option>
          ))}
        </Select>
        <Attachments
          attachments={kept}
          onRemove={(one) => setDraft({ ...draft, removed: [...removed, one] })}
        />
      </CommandForm>
    </section>
  );
}
