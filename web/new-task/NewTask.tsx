import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { LIMITS } from '../../contracts/limits.ts';
import type { Sample } from '../../contracts/review.ts';
import { AttachField } from '../attachments/Attachments.tsx';
import { useAttachmentDraft } from '../attachments/draft.ts';
import { queryClient, repositoriesQuery, statusQuery } from '../data/queries.ts';
import { clearSent, sentWhole } from '../drafts/sent.ts';
import { readStored, useStored } from '../hooks/stored.ts';
import { useTitle } from '../hooks/title.ts';
import { confirmLoss } from '../ui/ask.tsx';
import { Combobox } from '../ui/Combobox.tsx';
import { Input, TextArea } from '../ui/Field.tsx';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Segments } from '../ui/Segments.tsx';
import { BLANK_FORM, type FormProps, type TaskForm, toRequest } from './form.ts';
import { Hints } from './Hints.tsx';
import { Options } from './Options.tsx';
import { OtherRepositories } from './OtherRepositories.tsx';
import { Readiness } from './Readiness.tsx';
import { checkSource, startTask, UnreadableSource } from './start.ts';

const FORM_KEY = 'new-task';

export function NewTask(): ReactNode {
  useTitle('New task');
  const [form, setForm] = useStored(FORM_KEY, BLANK_FORM);
  function change(changes: Partial<TaskForm>): void {
    setForm({ ...(readStored<TaskForm>(FORM_KEY) ?? BLANK_FORM), ...changes });
    if (!start.isPending) start.reset();
  }
  // Search fetches the repository, so wait until the user has finished typing its URL.
  const [source, setSource] = useState({ repo: form.repo, base: form.base });
  const confirmSource = ({ repo = form.repo, base = form.base }: Partial<TaskForm> = {}): void =>
    setSource({ repo, base });
  const chooseRepo = (changes: Partial<TaskForm>): void => {
    change(changes);
    confirmSource(changes);
  };

  const files = useAttachmentDraft('new-task:attachments');
  const isWritten = form.source === 'text';

  const status = useQuery(statusQuery).data;
  const recent = useQuery(repositoriesQuery).data;
  const start = useMutation({
    async mutationFn({ isChecked }: { isChecked: boolean }) {
      const task = toRequest(form, status?.requiredGates ?? [], files.attachments);
      const drafts = [sentWhole(FORM_KEY), ...(isWritten ? [files.sent] : [])];
      const others = (form.others ?? []).flatMap((repo) => repo.trim() || []);
      if (isChecked) await Promise.all([task, ...others.map((repo) => ({ repo }))].map(checkSource));
      const started = await startTask(task, others);
      if (!started.isNew) return started;

      navigate(started.path);
      clearSent(drafts);
      if (!readStored(FORM_KEY)) setForm({ ...BLANK_FORM, repo: form.repo });
      queryClient.invalidateQueries({ queryKey: repositoriesQuery.queryKey });
      return started;
    },
  });

  async function takeSample({ repo, issue }: Sample): Promise<void> {
    const hasOwnText = (['title', 'description'] as const).some(
      (name) => form[name].trim() && form[name] !== issue[name],
    );
    const consequence = 'The sample takes the place of the title and description that you typed.';
    if (!hasOwnText || (await confirmLoss('Replace your issue?', consequence, 'Replace it')))
      chooseRepo({ repo, base: '', ...issue, source: 'text' });
  }

  return (
    <div className="page stack loose">
      <h1>New task</h1>
      {status && <Readiness status={status} isFirstRun={recent?.length === 0} onSample={takeSample} />}
      <div className="with-aside">
        <form
          className="card padded stack"
          {...(isWritten && files.zone)}
          onSubmit={(event) => {
            event.preventDefault();
            if (!start.isPending) start.mutate({ isChecked: true });
          }}
        >
          <div className="fields source">
            <Combobox
              label="Repository"
              placeholder={
                form.source === 'link' ? "The issue's own" : 'https://github.com/team/app, or /path/to/app'
              }
              isRequired={isWritten || !!form.others?.length}
              value={form.repo}
              options={recent?.filter((repo) => repo.includes(form.repo) || recent.includes(form.repo)) ?? []}
              onChange={(repo) => change({ repo })}
              onChoose={(repo) => chooseRepo({ repo })}
              onBlur={() => confirmSource()}
            />
            <Input
              label="Base"
              className="mono"
              placeholder="default branch"
              value={form.base}
              onChange={(base) => change({ base })}
              onBlur={() => confirmSource()}
            />
          </div>
          <OtherRepositories form={form} change={change} recent={recent ?? []} />
          <IssueFields form={form} change={change} />
          {isWritten && <AttachField draft={files} />}
          {status && <Options form={form} change={change} status={status} />}
          <Failure error={start.error} />
          {start.data?.isNew === false && (
            <Notice tone="warning">
              Nothing was started: <Link href={start.data.path}>a task for this issue</Link> is open already.
            </Notice>
          )}
          <div className="row end wrap">
            {start.error instanceof UnreadableSource && (
              <button
                type="button"
                title="For a repository that only the workers can read"
                onClick={() => start.mutate({ isChecked: false })}
              >
                Start anyway
              </button>
            )}
            <button type="submit" className="primary" disabled={start.isPending || files.isUploading}>
              {start.isPending ? 'Starting…' : 'Start the task'}
            </button>
          </div>
        </form>
        {isWritten && <Hints source={source} issue={form} />}
      </div>
    </div>
  );
}

function IssueFields({ form, change }: FormProps): ReactNode {
  return (
    <>
      <Segments
        label="The issue"
        options={{ text: 'Write the issue', link: 'Link to it' }}
        value={form.source}
        onChange={(source) => change({ source })}
      />
      {form.source === 'link' ? (
        <Input
          label="Link or key in a connected tracker"
          required
          value={form.link}
          onChange={(link) => change({ link })}
        />
      ) : (
        <>
          <Input
            label="Title"
            required
            maxLength={LIMITS.title}
            value={form.title}
            onChange={(title) => change({ title })}
          />
          <TextArea
            label="Description"
            className="tall"
            placeholder="What happens, what should happen, and where. Markdown works."
            value={form.description}
            onChange={(description) => change({ description })}
          />
        </>
      )}
    </>
  );
}
