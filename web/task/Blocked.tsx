import { useQuery } from '@tanstack/react-query';
import { CircleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Blocked as Cause, Task } from '../../contracts/task.ts';
import { useAttachmentDraft } from '../attachments/draft.ts';
import { useCommandSender } from '../data/commands.ts';
import { statusQuery } from '../data/queries.ts';
import { useStored } from '../hooks/stored.ts';
import { BudgetFields, type BudgetText, readBudget } from '../ui/BudgetFields.tsx';
import { TextArea } from '../ui/Field.tsx';
import { ModelSelect } from '../ui/ModelSelect.tsx';
import { visibleLines } from '../ui/text.ts';
import { CommandForm } from './CommandForm.tsx';
import { DRAFT_KEYS } from './drafts.ts';

export function Blocked({ task, blocked }: { task: Task; blocked: Cause }): ReactNode {
  const sender = useCommandSender(task.id);
  const status = useQuery(statusQuery).data;
  const isBudget = blocked.code === 'budget';
  const [budget, setBudget] = useState<BudgetText>(
    Object.fromEntries(
      Object.entries(blocked.suggestedBudget ?? {}).map(([name, limit]) => [name, String(limit)]),
    ),
  );
  const [model, setModel] = useState('');
  const [hint, setHint] = useStored(DRAFT_KEYS.hint(task.id), '');
  const takesHint = blocked.code === 'agent-stuck';
  const files = useAttachmentDraft(DRAFT_KEYS.files(task.id, 'hint'));
  function resume(): void {
    const attachments = takesHint ? files.attachments : [];
    const feedback = (takesHint && hint) || undefined;
    const drafts = takesHint ? [{ key: DRAFT_KEYS.hint(task.id), parts: hint }, files.sent] : [];
    sender.send(
      'resume',
      { budget: readBudget(budget), model: model || undefined, feedback, attachments },
      { drafts },
    );
  }

  return (
    <section className="card padded blocked" aria-label="Blocked">
      <CommandForm sender={sender} action="Resume" files={takesHint ? files : undefined} onSubmit={resume}>
        <div className="stack tight">
          <h2 className="row danger">
            <CircleAlert /> Blocked at the {task.stage} stage
          </h2>
          <p>{visibleLines(blocked.reason)}</p>
          <p className="muted">{blocked.advice}</p>
        </div>
        {takesHint && <TextArea label="A hint for the agent" value={hint} onChange={setHint} />}
        {isBudget && (
          <BudgetFields value={budget} defaults={task.budget} usage={task.usage} onChange={setBudget} />
        )}
        {/model|agent|unusable|budget/.test(blocked.code) && !!status?.profiles.length && (
          <ModelSelect status={status} current={task.model} value={model} onChange={setModel} />
        )}
      </CommandForm>
    </section>
  );
}
